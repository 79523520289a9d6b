"""How often the 95% intervals cover the truth, and how often two equally good models are called different.

python tests/benchmarks/intervals.py [--trials 2000] [--seed 0]
"""

import argparse
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.data.test_set import Forecast, TestSet
from regdiag.data.timeline import Timeline
from regdiag.metrics.scores import Scores
from regdiag.review.changes import metric_changes
from regdiag.settings import Settings

ROWS = 2000
KEYS = ("rmse", "mae", "bias")
LOGNORMAL_MEAN, LOGNORMAL_SPREAD = np.exp(0.5), np.sqrt(np.e * (np.e - 1))
LOGNORMAL_MAE = 2 * LOGNORMAL_MEAN * (2 * ndtr(0.5) - 1) / LOGNORMAL_SPREAD
# How each kind of error is drawn, with mean 0 and variance 1, and its true mean size.
ERRORS = {
    "normal": (lambda rng: rng.normal(size=ROWS), np.sqrt(2 / np.pi)),
    "normal, no time": (lambda rng: rng.normal(size=ROWS), np.sqrt(2 / np.pi)),
    "lingering": (lambda rng: lfilter([0.6], [1, -0.8], rng.normal(size=ROWS + 100))[100:], np.sqrt(2 / np.pi)),
    "exponential": (lambda rng: rng.exponential(size=ROWS) - 1, 2 / np.e),
    "lognormal": (lambda rng: (rng.lognormal(size=ROWS) - LOGNORMAL_MEAN) / LOGNORMAL_SPREAD, LOGNORMAL_MAE),
}


def scored(actual, error, timed):
    """The part of a record that intervals and comparisons use. The rest of a report would only slow the trials."""
    time = Timeline("step", np.arange(ROWS, dtype=float), is_calendar=False) if timed else None
    rows = Predictions(actual=actual, predicted=actual - error, row_number=np.arange(1, ROWS + 1), time=time)
    settings = Resolved.of(Settings(tolerances=("1",), huber_delta=1), "model", ())
    measures = Scores(Forecast(TestSet(settings, rows), rows), settings).measures
    return SimpleNamespace(settings={}, metrics={key: measures.metrics[key] for key in KEYS}, blocks=measures.shifts)


def simulate(errors, trials, seed):
    rng, (draw, mae), outcomes = np.random.default_rng(seed), ERRORS[errors], defaultdict(list)
    for _ in range(trials):
        actual = rng.normal(50, 10, ROWS)
        old, new = (scored(actual, draw(rng), timed="no time" not in errors) for _ in range(2))
        changes = metric_changes(old, new, paired=True)
        for key, truth in zip(KEYS, (1, mae, 0), strict=True):
            outcomes[f"{key} covered"] += [one.metrics[key].low <= truth <= one.metrics[key].high for one in (old, new)]
            outcomes[f"{key} differs"].append(changes[key].verdict != "same")
    return {name: float(np.mean(results)) for name, results in sorted(outcomes.items())}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    given = vars(parser.parse_args())
    for name in ERRORS:
        print(f"{name:16}", ", ".join(f"{figure} {rate:.1%}" for figure, rate in simulate(name, **given).items()))
