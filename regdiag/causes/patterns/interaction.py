"""A residual that follows two columns together."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures, thresholds
from regdiag.causes.columns import Score
from regdiag.causes.finding import Finding
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.stats.numeric import Mask, ratio


def propose(sample: Sample) -> Iterator[Pattern]:
    columns = sample.columns
    _, owners = np.unique([score.name for score in columns.scores], return_inverse=True)
    pairs = np.triu(owners[:, None] != owners, 1)
    if not pairs.any():
        return
    along = (columns.matrix * sample.centred.weighted) @ columns.matrix.T
    gains = ratio(along**2, columns.product_squares) * pairs * (columns.product_squares > 0.01 * sample.size)
    for _ in range(thresholds.PAIRS_FITTED):
        i, j = divmod(int(gains.argmax()), len(gains))
        if gains[i, j] <= sample.least / 2:
            return
        gains[i, j] = 0
        first, second = columns.scores[i], columns.scores[j]
        if has_all_corners(first, second, sample):
            shape = first.shape(sample.rows) * second.shape(sample.rows)
            story = partial(describe, "interaction", first, second)
            pattern = Pattern("interaction", (first.name, second.name), shape, story, 1, int(pairs.sum()))
            axes = (first.source, second.source) if first.level is None and second.level is None else ()
            yield replace(pattern, is_centred=True, remedy=Remedy((shape,), axes))


def has_all_corners(first: Score, second: Score, sample: Sample) -> bool:
    """Whether high and low occur in every combination. If not, the two are one column."""
    known = np.isfinite(first.read(sample.rows))
    corners = (2 * _side(first, sample)[0] + _side(second, sample)[0])[known]
    return bool(np.bincount(corners, minlength=4).min() >= max(sample.rows.smallest_group, 2))


def _side(score: Score, errors: Errors) -> tuple[Mask, tuple[str, str]]:
    """The rows on the high side of a score, and words for the low and the high side."""
    if score.level is not None:
        names = f"{score.name} is not {score.level}", f"{score.name} = {score.level}"
    else:
        middle = words.among(score.mean, score.deviation)
        names = f"{score.name} is below {middle}", f"{score.name} is above {middle}"
    return score.read(errors.rows) > score.mean, names


def describe(story: str, first: Score, second: Score, errors: Errors, sample: Sample) -> Finding:
    (high, first_sides), (inside, second_sides) = _side(first, errors), _side(second, errors)
    corners, both = errors.by(2 * inside.astype(np.int8) + high, 4), f"{first.name} and {second.name}"
    facts = {"levels": (first.level, second.level), "high": (first_sides[1], second_sides[1]), "corners": corners.mean}
    if first.level is not None:
        names = ["neither", first.level, second.level or "", "both"]
        return Finding(story, facts, figures.by_level(both, names, corners, np.arange(4), errors.rows))
    values, inside = first.read(sample.rows), _side(second, sample)[0]
    parts = {name: np.where(inside == bool(side), values, np.nan) for side, name in enumerate(second_sides)}
    profiles = {name: figures.Profile.of(part, sample, most=6) for name, part in parts.items()}
    return Finding(story, facts, figures.lines(first.name, f"Residual by {both}", profiles, sample.rows))
