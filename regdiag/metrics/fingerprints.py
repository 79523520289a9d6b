"""Short digests of the values used. Each is a sum over the rows, so no file, order or batching changes it."""

import hashlib
import json
from typing import NamedTuple

import numpy as np

from regdiag.metrics.batches import Batch, hashed, summarised
from regdiag.metrics.scores import Scores
from regdiag.stats.hashing import Hashes, splitmix64


class Fingerprints(NamedTuple):
    # Of everything used; of the test set's keys, weights and actuals; and of those with the blocks that they fall in.
    whole: str
    test: str
    pairing: str


def fingerprints(scores: Scores) -> Fingerprints:
    forecast = scores.forecast

    def add_up(batch: Batch) -> Hashes:
        rows = batch.rows
        features = (group[name] for group in (rows.numbers, rows.categories, rows.segments) for name in sorted(group))
        ends = (end for coverage in sorted(rows.intervals) for end in rows.intervals[coverage])
        rest = hashed([rows.predicted, *ends, *rows.quantiles.values(), *features], len(rows))
        place = batch.position.astype(np.uint64) if scores.blocks.follows_position else np.uint64(0)
        return np.array([splitmix64(batch.identity ^ more).sum() for more in (rest, np.uint64(0), place)])

    whole, test, pairing = summarised(scores.batches, add_up).tolist()
    names = [sorted(group) for group in (forecast.rows.numbers, forecast.rows.categories, forecast.rows.segments)]
    left_out = forecast.test_set.missing_actuals, forecast.missing_predictions
    return Fingerprints(_digest(whole, names, left_out), _digest(test), _digest(pairing))


def _digest(*facts: object) -> str:
    """Through SHA-256, since the difference of two bare sums would be the hash of one row."""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
