"""Runs every fuzz target: run.py BUILD_FOLDER SECONDS_EACH."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD, SECONDS = Path(sys.argv[1]), int(sys.argv[2])


def fuzz(seeds):
    corpus = BUILD / "corpus" / seeds.stem
    corpus.mkdir(parents=True, exist_ok=True)
    for number, line in enumerate(seeds.read_bytes().splitlines()):
        (corpus / f"seed{number}").write_bytes(line.decode("unicode_escape").encode("latin-1"))
    command = [BUILD / "bin" / f"fuzz_{seeds.stem}", corpus, f"-artifact_prefix={corpus}-"]
    result = subprocess.run(
        [*command, f"-max_total_time={SECONDS}"], capture_output=True, text=True, errors="replace"
    )
    report = result.stderr.splitlines()
    print(
        f"{seeds.stem}:", "\n".join(report[-40:] if result.returncode else report[-1:]), flush=True
    )
    return result.returncode == 0


with ThreadPoolExecutor(os.cpu_count()) as pool:
    passed = list(pool.map(fuzz, sorted(Path(__file__).parent.glob("*/*.seeds"))))
sys.exit(0 if all(passed) else 1)
