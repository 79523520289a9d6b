"""Tables for the tests, and ways to look at what comes out."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf

ROOT = Path(__file__).parent.parent


def sound_table(rng, rows=600):
    x = rng.normal(size=(rows, 2))
    predicted = 50 + x @ [8, -5]
    return pd.DataFrame(
        {
            "timestamp": pd.date_range("2024-01-01", periods=rows, freq="h"),
            "y_true": (predicted + 2 * rng.normal(size=rows)).round(4),
            "y_pred": predicted.round(4),
            "region": rng.choice(["North", "South", "East"], rows),
            "age": (40 + 10 * x[:, 0]).round(2),
            "load": x[:, 1].round(4),
        }
    )


def base():
    """Actual i and prediction i ± 1, for i from 1 to 40: R² 0.9925, RMSE 1."""
    actual = np.arange(1, 41)
    return actual, actual + (-1) ** actual


def lingering(rng, rows, correlation):
    from scipy.signal import lfilter

    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=rows + 100))[100:]


def value(report, key):
    return report.metrics[key].value


def statistics(report):
    return {name: test for check in report.checks.values() for name, test in check.tests.items()}


def verdicts(report):
    return {name: check.verdict for name, check in report.checks.items()}


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(pdf)).pages]


def command(*arguments, **options):
    """Run regdiag as a process of its own."""
    line = [sys.executable, "-m", "regdiag", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", timeout=120, **options)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
