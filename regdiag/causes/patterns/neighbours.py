"""Partial regression: seeing past the columns that stand in for one that the model left out.

A model makes up for a missing column with its correlated neighbours, so the residual follows only
the part of that column which they cannot supply.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import Pattern
from regdiag.stats.numeric import ratio
from regdiag.stats.regression import least_squares


def with_and_without_neighbours(pattern: Pattern, sample: Sample) -> Iterator[Pattern]:
    """The pattern, then the part of it that the prediction, or that and the other columns, cannot supply."""
    yield pattern
    if (prediction := (columns := sample.columns).prediction) is None:
        return
    shape = sample.centre(pattern.shape).values
    by_likeness = np.argsort(-np.abs(columns.matrix @ shape), kind="stable")
    others = [i for i in by_likeness if columns.scores[i].name not in pattern.columns]
    others = others[: min(thresholds.MOST_NEIGHBOURS, sample.size // 40)]
    scores = [prediction, *(columns.scores[i] for i in others)]
    terms = np.vstack([prediction(sample.rows), columns.matrix[others]])
    gram, target, supplied = terms @ terms.T, terms @ shape, 0.0
    for used in (1, len(scores)):
        weights = least_squares(gram[:used, :used], target[:used])
        share = float(ratio(weights @ target[:used], shape @ shape))
        if supplied + thresholds.LEAST_SUPPLIED < share < thresholds.MOST_SUPPLIED:
            shapes = tuple(score.shape(sample.rows) for score in scores[:used])
            supplied, preference = share, thresholds.PARTIAL_PREFERENCE * pattern.preference
            own = sum((one * -weight for one, weight in zip(shapes, weights, strict=True)), pattern.shape)
            partial = replace(pattern, shape=own, remedy=replace(pattern.fix, neighbours=shapes), is_centred=True)
            yield replace(partial, tries=3 * pattern.tries, preference=preference)
