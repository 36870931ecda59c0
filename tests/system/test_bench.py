"""The benchmark still runs and still checks. Its figures are not tested."""

import os
import subprocess
import sys

import pytest

from bench.lab import culvert, open_lab
from bench.measure import Failure, race
from harness.programs import ROOT


def test_every_case_runs_and_leaves_the_right_rows():
    result = subprocess.run(
        [sys.executable, "-m", "bench", "--rows=1000", "--rounds=1"],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "pg_recvlogical" in result.stdout and "peak MB" in result.stdout


def test_a_contender_that_alters_a_value_fails_the_benchmark(tmp_path):
    with open_lab(tmp_path, rows=100) as lab:
        orders = lab.orders(100)
        copy = culvert("copy", orders.csv, lab.sqlite.end)
        alter = "sqlite3 warehouse.db 'UPDATE orders SET amount = amount + 0.01 WHERE id = 7'"
        careless = lab.first_load("careless", f"{copy} && {alter}", orders, lab.sqlite)
        with pytest.raises(Failure, match="careless: the result is wrong"):
            race(lab, [careless], rounds=1)
