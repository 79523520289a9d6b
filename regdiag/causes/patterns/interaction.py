"""A residual that follows two columns together."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures
from regdiag.causes.columns import Score
from regdiag.causes.finding import Finding, may_be_used
from regdiag.causes.phrases import feature_value
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, centred
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, Mask, ratio

FITTED = 3
# One column is a plainer story than two, and wins when it does nearly as well.
PREFERENCE = 0.95


def propose(sample: Sample) -> Iterator[Pattern]:
    columns = sample.columns
    _, owners = np.unique([score.name for score in columns.scores], return_inverse=True)
    pairs = np.triu(owners[:, None] != owners, 1)
    if not pairs.any():
        return
    along = (columns.matrix * sample.centred.weighted) @ columns.matrix.T
    gains = ratio(along**2, columns.product_squares) * pairs * (columns.product_squares > 0.01 * sample.size)
    for _ in range(FITTED):
        i, j = divmod(int(gains.argmax()), len(gains))
        if gains[i, j] <= LEAST_SHARE / 2 * sample.total:
            return
        gains[i, j] = 0
        first, second = columns.scores[i], columns.scores[j]
        if has_all_corners(first, second, sample):
            shape, story = centred(partial(_product, first, second)), partial(describe, first, second)
            names = (first.name, second.name)
            yield Pattern("interaction", names, shape, story, tries=int(pairs.sum()), preference=PREFERENCE)


def has_all_corners(first: Score, second: Score, sample: Sample) -> bool:
    """Whether high and low occur in every combination. If not, the two are one column."""
    known = np.isfinite(first.read(sample.rows))
    corners = (2 * _side(first, sample)[0] + _side(second, sample)[0])[known]
    return bool(np.bincount(corners, minlength=4).min() >= max(sample.rows.smallest_group, 2))


def _product(first: Score, second: Score, errors: Errors) -> Floats:
    return first(errors.rows) * second(errors.rows)


def _side(score: Score, errors: Errors) -> tuple[Mask, tuple[str, str]]:
    """The rows on the high side of a score, and words for the low and the high side."""
    if score.level is not None:
        names = f"{score.name} is not {score.level}", f"{score.name} = {score.level}"
    else:
        middle = feature_value(score, score.mean)
        names = f"{score.name} is below {middle}", f"{score.name} is above {middle}"
    return score.read(errors.rows) > score.mean, names


def describe(first: Score, second: Score, errors: Errors, sample: Sample) -> Finding:
    (high, first_sides), (inside, second_sides) = _side(first, errors), _side(second, errors)
    corners = errors.by(2 * inside.astype(np.int8) + high, 4)
    mean = corners.mean
    both = f"{first.name} and {second.name}"
    hypothesis = Hypothesis(
        kind="interaction",
        title=f"The model may miss how {both} act together",
        columns=(first.name, second.name),
        where=" with ".join(one.name if one.level is None else f"{one.name} = {one.level}" for one in (first, second)),
        evidence=f"Where {second_sides[1]}, predictions run {errors.offset(mean[3])} if {first_sides[1]}, and "
        f"{errors.offset(mean[2])} if not. Elsewhere they run {errors.offset(mean[1])} and {errors.offset(mean[0])}.",
        verify=f"Plot the residual against {first.name} on other rows, apart for those where {second_sides[1]}.",
        fix=f"Add a term that crosses {both}, or allow deeper trees. {may_be_used('each')}",
    )
    caption = f"The effect of {first.name} on the residual depends on {second.name}."
    if first.level is not None:
        names = ["neither", first.level, second.level or "", "both"]
        return Finding(hypothesis, figures.by_level(both, caption, names, corners, np.arange(4), errors.rows))
    values, inside = first.read(sample.rows), _side(second, sample)[0]
    parts = {name: np.where(inside == bool(side), values, np.nan) for side, name in enumerate(second_sides)}
    profiles = {name: figures.Profile.of(part, sample, most=6) for name, part in parts.items()}
    return Finding(hypothesis, figures.lines(first.name, f"Residual by {both}", caption, profiles, sample.rows))
