"""Culvert beside other tools that move data, on each route that they can run."""

import contextlib
import os
import socket
import subprocess
import sys

from bench.lab import culvert, open_lab
from bench.measure import race
from bench.peers.tools import ENVIRONMENTS, PEERS, QUIET, Job
from bench.report import print_heading, print_timings

UV = "uv==0.13.15"
WARM_UP_ROWS = 1000
ROUTES = {
    "csv-postgres": "CSV to PostgreSQL",
    "postgres-postgres": "PostgreSQL to PostgreSQL",
    "mysql-postgres": "MariaDB to PostgreSQL",
    "parquet-postgres": "Parquet to PostgreSQL",
    "postgres-parquet": "PostgreSQL to Parquet",
    "csv-sqlite": "CSV to SQLite",
    "csv-mysql": "CSV to MariaDB",
    "csv-duckdb": "CSV to DuckDB",
}


def install(name, requirements):
    """Into an environment of its own, unless that already holds them."""
    folder = ENVIRONMENTS / name
    receipt = folder / "requirements.txt"
    if receipt.exists() and receipt.read_text().split() == requirements:
        return
    print(f"Installing into {folder}: {' '.join(requirements)}", file=sys.stderr)
    python = folder / "bin" / "python"
    if name == "uv":
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        installer = [python, "-m", "pip", "install", "--disable-pip-version-check"]
    else:
        uv = ENVIRONMENTS / "uv" / "bin" / "uv"
        subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, folder], check=True)
        installer = [uv, "pip", "install", "--python", python]
    subprocess.run([*installer, "--quiet", *requirements], check=True)
    receipt.write_text("\n".join(requirements))


@contextlib.contextmanager
def offline():
    """Sling's update check has no switch, so the web goes through a proxy that refuses."""
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        for name in ("http_proxy", "https_proxy", "no_proxy"):
            os.environ[name] = os.environ[name.upper()] = "" if name == "no_proxy" else proxy
        os.environ.update(QUIET)
        yield


def job_for(lab, route, rows):
    source, target = route.split("-")
    return Job(lab, lab.orders(rows), source, getattr(lab, target))


def contender_for(job, name):
    return job.lab.first_load(name, PEERS[name].command(job), job.orders, job.target)


def run_route(lab, route, names, rounds):
    """Culvert runs at each size that a peer does: typed only like them, then with its defaults."""
    print_heading(route, f"{ROUTES[route]}, first load")
    sizes = {name: max(lab.rows // PEERS[name].routes[route], 1) for name in names}
    for rows in sorted(set(sizes.values()), reverse=True):
        job = job_for(lab, route, rows)
        copy = culvert("copy", job.source, job.target.end)
        if job.kind == "mysql":
            copy += " --schema public"
        ours = {"culvert --tables typed": f"{copy} --tables typed", "culvert": copy}
        if job.target is lab.parquet:
            del ours["culvert --tables typed"]
        contenders = [lab.first_load(*entry, job.orders, job.target) for entry in ours.items()]
        contenders += [contender_for(job, name) for name in names if sizes[name] == rows]
        print_timings(race(lab, contenders, rounds))


def run(folder, chosen, rows, rounds):
    """`chosen` holds peers and routes. Where it has none of either, all count."""
    names = [name for name in PEERS if name in chosen] or list(PEERS)
    routes = [route for route in ROUTES if route in chosen] or ROUTES
    install("uv", [UV])
    for name in names:
        for environment, requirements in PEERS[name].environments.items():
            install(environment, requirements)
    # The tools keep their settings and working files there.
    os.environ["HOME"] = str(folder)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with offline(), open_lab(folder, rows) as lab:
        # So that no timed run compiles Python modules or reads its program from the disk.
        for name in names:
            job = job_for(lab, next(iter(PEERS[name].routes)), WARM_UP_ROWS)
            race(lab, [contender_for(job, name)], rounds=1)
        for route in routes:
            if able := [name for name in names if route in PEERS[name].routes]:
                run_route(lab, route, able, rounds)
