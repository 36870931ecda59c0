"""Measures Culvert beside the databases' own tools, or beside its peers."""

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from bench import changes, drops, loads, peers, relay
from bench.lab import open_lab
from bench.measure import Failure, race
from bench.report import Scorecard, print_heading, print_timings

CASES = {
    case.__name__.replace("_", "-"): case
    for case in (
        *(loads.csv_postgres, loads.postgres_postgres, loads.csv_sqlite),
        *(loads.csv_mysql, loads.csv_duckdb, loads.overwrite),
        *(loads.raw_and_typed, loads.nested, loads.history, loads.small, relay.relay, loads.scale),
        *(changes.incremental, changes.cdc, changes.cdc_tables, changes.hot_key),
        *(drops.excel, drops.drops),
    )
}


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench [peers]", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"cases ({', '.join(CASES)}) or, after `peers`, peers ({', '.join(peers.PEERS)})",
    )
    parser.add_argument("--rows", type=positive, default=1_000_000, help="default: a million")
    parser.add_argument("--rounds", type=positive, help="default: 3, or 1 where that is slow")
    arguments = parser.parse_intermixed_args()
    arguments.peers = arguments.names[:1] == ["peers"]
    known = peers.PEERS if arguments.peers else CASES
    arguments.names = arguments.names[arguments.peers :] or list(known)
    for name in arguments.names:
        if name not in known:
            parser.error(f"'{name}' is not one of {', '.join(known)}")
    return arguments


def run_cases(folder, names, rows, rounds):
    scorecard = Scorecard()

    def run(lab, name):
        print_heading(name, CASES[name].__doc__)
        comparison = CASES[name](lab)
        timings = race(lab, comparison.contenders, rounds or comparison.rounds)
        print_timings(timings)
        scorecard.add(name, comparison, timings)

    logged = [name for name in names if name.startswith("cdc")]
    with open_lab(folder, rows) as lab:
        for name in names:
            if name not in logged:
                run(lab, name)
    # On a server of their own, because logical decoding makes every write log more.
    if logged:
        with open_lab(folder, rows, wal_level="logical") as lab:
            for name in logged:
                run(lab, name)
    scorecard.print()


def main():
    arguments = parse_arguments()
    # So that the server is stopped and gigabytes of data are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith(("PG", "CULVERT_"))]:
        if name != "CULVERT_DUCKDB":
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="culvert-bench-") as folder:
        try:
            if arguments.peers:
                peers.run(Path(folder), arguments.names, arguments.rows, arguments.rounds or 1)
            else:
                run_cases(Path(folder), arguments.names, arguments.rows, arguments.rounds)
        except Failure as failure:
            sys.exit(f"The benchmark failed. {failure}")


main()
