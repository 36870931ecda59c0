"""Runs contenders in turn, and takes the medians of their time and memory."""

import itertools
import os
import select
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# Often at first, for short runs; then seldom, because sampling takes CPU time from the contender.
SAMPLE_SECONDS = [0.01] * 20 + [0.1]


class Failure(Exception):
    """A contender failed, or left the wrong rows."""


@dataclass
class Contender:
    name: str
    rows: int
    command: str  # For bash.
    prepare: Callable[[], object]  # Before each run, untimed.
    check: Callable[[], object]  # After each run, untimed. Raises Failure.


@dataclass
class Cost:
    seconds: float
    client_cpu: float
    server_cpu: float
    megabytes: float


@dataclass
class Timing:
    contender: Contender
    runs: list[Cost] = field(default_factory=list)

    @property
    def median(self):
        columns = zip(*(vars(run).values() for run in self.runs), strict=True)
        return Cost(*map(statistics.median, columns))


def read_proc(path):
    """The text of a file under /proc; empty if its process has ended."""
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def family(pid):
    """A process and all its descendants."""
    yield pid
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return
    for thread in threads:
        for child in read_proc(f"/proc/{pid}/task/{thread}/children").split():
            yield from family(int(child))


def peak_megabytes(pid):
    """The sum of each live process's own peak, so a shared library counts in each of them."""
    peaks = (read_proc(f"/proc/{member}/status").partition("VmHWM:")[2] for member in family(pid))
    return sum(int(peak.split()[0]) for peak in peaks if peak) * 1024 / 1e6


def cpu_seconds(pid):
    """Of a process, its live descendants and those that have ended."""
    stats = (read_proc(f"/proc/{member}/stat").rpartition(") ")[2] for member in family(pid))
    ticks = sum(int(count) for stat in stats for count in stat.split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def measure(command, folder, server_pids):
    with tempfile.TemporaryFile() as output:
        server_before = sum(map(cpu_seconds, server_pids))
        start = time.perf_counter()
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        ending = os.pidfd_open(process.pid)
        megabytes = 0
        pauses = itertools.chain(SAMPLE_SECONDS, itertools.repeat(SAMPLE_SECONDS[-1]))
        while not select.select([ending], [], [], next(pauses))[0]:
            megabytes = max(megabytes, peak_megabytes(process.pid))
        seconds = time.perf_counter() - start
        os.close(ending)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            output.seek(0)
            last_words = output.read().decode(errors="replace")[-3000:]
            raise Failure(f"`{command}` exited with code {process.returncode}:\n{last_words}")
    server_cpu = sum(map(cpu_seconds, server_pids)) - server_before
    return Cost(seconds, usage.ru_utime + usage.ru_stime, server_cpu, megabytes)


def race(lab, contenders, rounds):
    """Each round runs every contender once, so that a slow spell of the machine falls on all."""
    timings = [Timing(contender) for contender in contenders]
    for _ in range(rounds):
        for timing in timings:
            contender = timing.contender
            try:
                contender.prepare()
                lab.settle()
                timing.runs.append(measure(contender.command, lab.folder, lab.server_pids))
                contender.check()
            except Failure as failure:
                raise Failure(f"{contender.name}: {failure}") from None
    return timings
