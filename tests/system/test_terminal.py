"""What culvert draws on a terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios

import pytest

from harness.scripted import scripted_destination, scripted_source, stream

READ = """
    trace("ESTIMATE", {"name": "stream_150", "type": "STREAM", "row_estimate": 200})
    records(100, "stream_150")
    send("LOG", "log", {"level": "WARN", "message": "mind the \\x1b[2J gap"})
    await_notes("seen")
"""


def run_on_terminal(work, columns, until, *arguments, **env):
    """Everything written to the terminal. The source goes on until `until` has appeared."""
    source = scripted_source(work, READ, [stream(f"stream_{n}") for n in range(200)])
    work.connection(source.end(), scripted_destination(work).end(), idle_timeout="60s")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 12, columns, 0, 0))
    env = {"TERM": "xterm", "NO_COLOR": "", **env}
    process = work.start("sync", *arguments, stderr=terminal, env=env)
    os.close(terminal)
    text = ""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 65536):
            text += chunk.decode()
            if re.search(until, text):
                work.write("seen", "\n")
    os.close(screen)
    process.communicate()
    assert process.returncode == 0
    return text


@pytest.mark.parametrize(
    "columns, line",
    [
        (40, r"stream_150 +100  reading\x1b"),
        (120, r"stream_150 +100 +[\d,]+/s +[\d.]+ kB  reading +\[##### +\]  50%"),
    ],
)
def test_live_lines_fit_the_terminal_and_are_erased(work, columns, line):
    text = run_on_terminal(work, columns, line)
    assert "and 191 more" in text
    assert max(len(drawn) for drawn in re.findall(r"([^\n\x1b]*)\x1b\[K", text)) < columns + 4
    assert max(int(up) for up in re.findall(r"\x1b\[(\d+)A", text)) < 12
    assert text.endswith("A\x1b[J")
    assert "\x1b[33m[source.py] warning: mind the  [2J gap" in text


def test_no_color_keeps_the_live_lines(work):
    assert not re.search(r"\x1b\[\d*m", run_on_terminal(work, 80, "reading", NO_COLOR="1"))


def test_a_dumb_terminal_gets_plain_text(work):
    text = run_on_terminal(work, 80, "gap", TERM="dumb")
    assert text.startswith("[source.py] warning: mind the") and "\x1b" not in text


def test_names_cannot_drive_the_terminal_or_forge_a_line(work):
    name = "t\nerror: fake.jsonl"
    work.write(name, {"a\x9b2J\u202e": 1})
    stream, field, *_ = work.run("discover", name).stdout.splitlines()
    assert stream.startswith("t error: fake (") and field.split() == ["a", "2J", "integer"]
    work.write(name, "{")
    assert work.run("discover", name, code=None).stderr.count("\n") == 1
