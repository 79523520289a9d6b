"""Time and memory of the whole report on tables of many shapes, each at two sizes ten times apart.

    python tests/benchmarks/shapes.py [--keep FOLDER] [SHAPE ...]

Linux and macOS only. Memory is the peak of the command's largest process.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from regdiag.settings import flag

THROUGH_PYTHON = "import json, regdiag, sys; regdiag.diagnose(sys.argv[1], **json.loads(sys.argv[2])).save()"
# The larger number of rows, the file's ending, and the settings.
SHAPES = {
    "parquet": (10_000_000, "parquet", {}),
    "no time": (1_000_000, "parquet", {}),
    "shuffled": (1_000_000, "parquet", {}),
    "300 columns": (100_000, "csv", {}),
    "5,000 entities": (1_000_000, "parquet", {"entity": "store"}),
    "10,000 levels": (1_000_000, "parquet", {"segments": "shop"}),
    "long text": (200_000, "csv", {}),
    "baseline by id": (1_000_000, "parquet", {"id": "key", "baseline": "old.parquet"}),
    "weights": (1_000_000, "parquet", {"weight": "weight"}),
    "xlsx": (100_000, "xlsx", {}),
    "compressed": (1_000_000, "csv.gz", {}),
    "day first": (1_000_000, "csv", {}),
    "decimal commas": (1_000_000, "csv", {}),
    "JSON Lines": (1_000_000, "jsonl", {}),
}


def write(shape, rows, path):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    x = rng.normal(size=(300 if shape == "300 columns" else 8, rows)).round(4)
    predicted = 50 + [3, -2, 1.5, 1] @ x[:4]
    table = pd.DataFrame({f"x{k}": column for k, column in enumerate(x)} | {"y_pred": predicted.round(4)})
    for name, levels in {"region": 5, "product": 20, **({"shop": 10_000} if "levels" in shape else {})}.items():
        table[name] = pd.Series([f"{name}{k}" for k in range(levels)]).take(rng.integers(0, levels, rows)).array
    table["y_true"] = (
        predicted + 1.5 * (table.region == "region0") + 0.6 * (x[3] ** 2 - 1) + rng.normal(size=rows)
    ).round(4)
    steps = np.arange(rows) // (5000 if "entities" in shape else 1)
    if shape != "no time":
        table["timestamp"] = pd.to_datetime(steps * 15, unit="m", origin="1900-01-01" if rows > 1e6 else "2000-01-01")
    extras = {
        "5,000 entities": lambda: table.assign(store=[f"s{k % 5000}" for k in range(rows)]),
        "long text": lambda: table.assign(comment=[f"note {k}, " + "and so on " * 100 for k in range(rows)]),
        "baseline by id": lambda: table.assign(key=[f"k{k}" for k in range(rows)]),
        "weights": lambda: table.assign(weight=rng.lognormal(size=rows)),
        "day first": lambda: table.assign(timestamp=table.timestamp.dt.strftime("%d/%m/%Y %H:%M")),
        "shuffled": lambda: table.sample(frac=1, random_state=0).reset_index(drop=True),
    }
    table = extras.get(shape, lambda: table)()
    if shape == "baseline by id":
        old = table.assign(y_pred=predicted + rng.normal(size=rows)).sample(frac=0.9, random_state=0)
        old.to_parquet(path.with_name("old.parquet"), index=False)
    spelling = {"sep": ";", "decimal": ","} if shape == "decimal commas" else {}
    writers = {
        ".parquet": lambda: table.to_parquet(path, index=False),
        ".xlsx": lambda: table.to_excel(path, index=False),
        ".jsonl": lambda: table.to_json(path, orient="records", lines=True, date_format="iso"),
        ".gz": lambda: table.to_csv(path, index=False, compression={"method": "gzip", "compresslevel": 1}),
    }
    writers.get(path.suffix, lambda: table.to_csv(path, index=False, **spelling))()


def measured(line, folder):
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, line
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def run(shape, scratch):
    most, ending, settings = SHAPES[shape]
    results = []
    for rows in (most // 10, most):
        path = scratch / f"{shape} {rows}" / f"table.{ending}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # In a process of its own, whose memory the command cannot inherit.
            (writer := multiprocessing.Process(target=write, args=(shape, rows, path))).start()
            writer.join()
        flags = [part for name, setting in settings.items() for part in (flag(name), setting)]
        command, memory = measured([sys.executable, "-m", "regdiag", "report", path, *flags], path.parent)
        python, _ = measured([sys.executable, "-c", THROUGH_PYTHON, path, json.dumps(settings)], path.parent)
        results.append(f"{rows:>10,} rows: command {command:5.1f} s, {memory:.1f} GB, Python {python:5.1f} s")
    print(f"{shape:15}", " | ".join(results), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--keep", type=Path, help="keep the tables here, and reuse them")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in given.shapes or SHAPES:
            run(name, (given.keep or Path(temporary)).resolve())
