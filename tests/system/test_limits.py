"""Input that would cost far more than its size is refused at a stated limit."""

import resource

import pytest

from harness.programs import measures_memory


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20))


@measures_memory
def test_exponents_that_expand_a_record(work, sqlite):
    def copy(count, **expected):
        work.write("e.jsonl", '{"j": [' + ",".join(["1e130000"] * count) + "]}")
        work.run("copy", "e.jsonl", sqlite.end, preexec_fn=little_memory, **expected)

    copy(100)
    copy(30_000, code=1, error="exponents that add more than the limit of 16 MiB")


@measures_memory
@pytest.mark.parametrize(
    "first", ["x" * 100_000, "{? " + "x" * 100_000 + " : 1}"], ids=["text", "key"]
)
def test_aliases_that_expand_a_connection_file(work, first):
    lines = [f"a0: &a0 {first}"]
    lines += [f"a{n}: &a{n} [{','.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 6)]
    work.write("culvert.yaml", "\n".join(lines))
    work.run("check", preexec_fn=little_memory, code=2, error="aliases expand without end")


def test_too_many_columns(work, sqlite):
    numbers = range(40_000)
    work.write("w.csv", ",".join(f"c{n}" for n in numbers) + "\n" + ",".join(map(str, numbers)))
    work.run("copy", "w.csv", sqlite.end, code=2, error="40005 columns, and SQLite allows 2000")
