"""The whole report against its peers, as whole processes that take turns.

    python tests/benchmarks/speed.py PEERS --evidently PYTHON [--rows 5000 100000 1000000] [--turns 5]

PEERS is a folder with make_table.py, by_hand.py and with_evidently.py. PYTHON has Evidently installed.
Compile the bytecode of both environments first, or imports take three times as long.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THROUGH_PYTHON = "import regdiag, sys; regdiag.diagnose(sys.argv[1]).save(sys.argv[2])"


def seconds(line):
    start = time.perf_counter()
    subprocess.run(line, check=True, capture_output=True)
    return time.perf_counter() - start


def race(peers, evidently, rows, turns, folder):
    table = folder / f"{rows}.csv"
    subprocess.run([sys.executable, peers / "make_table.py", str(rows), table], check=True)
    lines = {
        "command": [Path(sys.executable).with_name("regdiag"), "report", table, "--out", folder],
        "Python": [sys.executable, "-c", THROUGH_PYTHON, table, folder],
        "Evidently": [evidently, peers / "with_evidently.py", table, folder],
        "script": [sys.executable, peers / "by_hand.py", table, folder],
    }
    # The first turn only warms the disk's cache.
    taken = [{name: seconds(line) for name, line in lines.items()} for _ in range(turns + 1)][1:]
    median = {name: statistics.median(turn[name] for turn in taken) for name in lines}
    ratios = [
        f"{ours} {median[peer] / median[ours]:.2f}x {peer}"
        for ours in ("command", "Python")
        for peer in ("Evidently", "script")
    ]
    print(
        f"{rows:>9,} rows:", ", ".join(f"{name} {time:.2f} s" for name, time in median.items()), "|", ", ".join(ratios)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--evidently", required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000, 100_000, 1_000_000])
    parser.add_argument("--turns", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for size in given.rows:
            race(given.peers, given.evidently, size, given.turns, Path(scratch))
