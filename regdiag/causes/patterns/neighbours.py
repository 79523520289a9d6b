"""Seeing past the columns that stand in for one that the model left out.

A model makes up for a missing column with its correlated neighbours, so the residual follows only
the part of that column which they cannot supply.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdiag.causes.columns import Score
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, centred
from regdiag.stats.numeric import Floats
from regdiag.stats.regression import least_squares

MOST_NEIGHBOURS = 12
# Neighbours that supply less of the shape than this hide nothing worth the extra work.
LEAST_SUPPLIED = 0.05
# When they supply more than this, they are the same column under another name.
MOST_SUPPLIED = 0.98
# The residual follows a left-out column as much as its own part. It follows a stand-in only through that column.
LEAST_DIRECT = 0.5
# Only a clear gain justifies the less direct correction.
PREFERENCE = 0.95


def with_and_without_neighbours(pattern: Pattern, sample: Sample) -> Iterator[Pattern]:
    """The pattern, then the part of it that the prediction, or that and the other columns, cannot supply."""
    yield pattern
    columns = sample.columns
    if columns.prediction is None:
        return
    shape = centred(pattern.shape)(sample)
    likeness = np.abs(columns.matrix @ shape)
    others = [i for i in np.argsort(-likeness, kind="stable") if columns.scores[i].name not in pattern.columns]
    others = others[: min(MOST_NEIGHBOURS, sample.size // 40)]
    scores = [columns.prediction, *(columns.scores[i] for i in others)]
    terms = np.vstack([columns.prediction(sample.rows), columns.matrix[others]])
    gram, target, supplied = terms @ terms.T, terms @ shape, 0.0
    for used in (1, len(scores)):
        weights = least_squares(gram[:used, :used], target[:used])
        if supplied + LEAST_SUPPLIED * (shape @ shape) < weights @ target[:used] < MOST_SUPPLIED * (shape @ shape):
            supplied, own = float(weights @ target[:used]), shape - weights @ terms[:used]
            if abs(shape @ sample.weighted) >= LEAST_DIRECT * abs(own @ sample.weighted):
                yield _less(pattern, scores[:used], weights, sample, own)


def _less(pattern: Pattern, scores: list[Score], weights: Floats, sample: Sample, on_sample: Floats) -> Pattern:
    def own_part(errors: Errors) -> Floats:
        if errors is sample:
            return on_sample
        values = pattern.shape(errors).copy()
        for score, weight in zip(scores, weights, strict=True):
            values -= weight * score(errors.rows)
        return values

    return replace(
        pattern, shape=centred(own_part), tries=3 * pattern.tries, preference=PREFERENCE * pattern.preference
    )
