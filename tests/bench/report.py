"""Prints the figures, and holds them against the targets."""

from dataclasses import dataclass

from bench.measure import Contender


@dataclass
class Comparison:
    """Ratios are to the first contender. Limits apply to the last, which is Culvert."""

    contenders: list[Contender]
    max_time_ratio: float | None = None
    max_cpu_ratio: float | None = None  # Without the servers' time.
    max_memory_ratio: float | None = None
    max_micros_per_row: float | None = None
    max_megabytes: int = 100
    rounds: int = 5


def print_heading(name, description):
    print(f"\n{name}: {description}")
    print(
        f"  {'':<30}{'rows':>11}{'wall s':>8}{'(range)':>15}{'ratio':>7}{'rows/s':>11}"
        f"{'CPU s':>7}{'+ server':>9}{'MB':>6}",
        flush=True,
    )


def print_timings(timings):
    for timing in timings:
        contender, cost = timing.contender, timing.median
        seconds = [run.seconds for run in timing.runs]
        spread = f"({min(seconds):.2f}-{max(seconds):.2f})"
        print(
            f"  {contender.name:<30}{contender.rows:>11,}{cost.seconds:>8.2f}{spread:>15}"
            f"{cost.seconds / timings[0].median.seconds:>7.2f}"
            f"{contender.rows / cost.seconds:>11,.0f}"
            f"{cost.client_cpu:>7.2f}{cost.server_cpu:>9.2f}{cost.megabytes:>6.0f}",
            flush=True,
        )


class Scorecard:
    def __init__(self):
        self.figures = []

    def add(self, name, comparison, timings):
        first, last = timings[0].median, timings[-1].median
        for what, figure, limit in (
            ("time", "seconds", comparison.max_time_ratio),
            ("CPU", "client_cpu", comparison.max_cpu_ratio),
            ("memory", "megabytes", comparison.max_memory_ratio),
        ):
            if limit:
                ratio = getattr(last, figure) / getattr(first, figure)
                self.figures.append((f"{name}, {what}", ratio, limit))
        if comparison.max_micros_per_row:
            micros = 1e6 * last.seconds / timings[-1].contender.rows
            self.figures.append((f"{name}, µs a row", micros, comparison.max_micros_per_row))
        ours = [timing for timing in timings if timing.contender.name.startswith("culvert")]
        peak = max(run.megabytes for timing in ours for run in timing.runs)
        self.figures.append((f"{name}, peak MB", peak, comparison.max_megabytes))

    def print(self):
        print(f"\n{'target':<32}{'measured':>11}{'at most':>9}")
        for name, value, limit in self.figures:
            print(f"  {name:<30}{value:>11.2f}{limit:>9}  {'met' if value <= limit else 'MISSED'}")
