"""A residual that follows two or three things together, in any shape. The prediction may be one of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import PREDICTION, Shape
from regdiag.causes.patterns.surface_story import describe_surface
from regdiag.causes.remedies import Remedy, cross_fitted, usual_folds
from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import Pattern
from regdiag.causes.variables import Variable, cells_of, in_parts, of_inputs
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, fraction, ratio


def propose(sample: Sample) -> Iterator[Pattern]:
    if sample.size < thresholds.FEWEST_FOR_SURFACE:
        return
    variables, fold = of_inputs(sample.columns), None
    for chosen in _promising([one for one in variables if one.size <= thresholds.MOST_SURFACE_LEVELS], sample):
        remedy, fold = (
            Remedy(axes=tuple(one.source for one in chosen)),
            usual_folds(sample.rows) if fold is None else fold,
        )
        trial = cross_fitted(remedy, sample, fold, is_centred=True)
        luck = thresholds.JOINT_LUCK * (sample.total - trial.gain) / sample.size
        if trial.joint_gain > max(luck, thresholds.LEAST_JOINT * trial.fresh_gain):
            named = [one for one in chosen if one.source != PREDICTION]
            columns = tuple(dict.fromkeys(sample.rows.timeline.name if one.is_cycle else one.name for one in named))
            # It competes by what it predicts for rows that it has not seen, so it has nothing to pay for its freedom.
            shape, describe = (
                Shape(trial.shape.terms, trial.held_out),
                partial(describe_surface, chosen, _kind(named), min(fraction(trial.joint_gain, trial.fresh_gain), 1)),
            )
            pattern = Pattern(_kind(named), columns, shape, describe, 1, math.comb(len(variables), len(chosen)))
            pattern = replace(pattern, is_surface=True)
            preference = thresholds.SURFACE_PREFERENCE[len(named) - 1]
            yield replace(pattern, level=100 + len(chosen), is_centred=True, remedy=remedy, preference=preference)


def _kind(named: Sequence[Variable]) -> str:
    """They come strongest first."""
    if named[0].is_cycle:
        return "seasonality"
    return "interaction" if named[1:] else "segment_bias" if named[0].cuts is None else "missed_feature"


def _promising(variables: list[Variable], sample: Sample) -> Iterator[list[Variable]]:
    """A screen by the means of coarse cells, for the crosses that hold more than their columns do one by one."""
    weight, noise = sample.weight, sample.centred.total / sample.size

    def gains(some: Sequence[Variable], *weighted: Floats) -> list[float]:
        mass = sums(cells := cells_of(some), weight)
        luck = thresholds.CELL_LUCK * noise * np.count_nonzero(mass)
        return [float(ratio(sums(cells, values) ** 2, mass).sum() - luck) for values in weighted]

    whole = left = sample.centred.weighted
    variables = sorted(variables, key=lambda one: -gains([one], whole)[0])[: thresholds.MOST_CROSSED]
    by_depth = {depth: in_parts(variables, parts) for depth, parts in thresholds.SCREEN_PARTS.items()}
    for one in by_depth[2]:
        left = left - weight * ratio(sums(one.codes, left), sums(one.codes, weight))[one.codes]
    crosses: list[tuple[int, ...]] = list(combinations(range(len(variables)), 2))
    for depth, coarse in by_depth.items():
        fitting = (one for one in crosses if math.prod(coarse[at].size for at in one) <= thresholds.MOST_NODES)
        screened = {cross: gains([coarse[at] for at in cross], whole, left) for cross in fitting}
        ranked = sorted(screened, key=lambda cross: -sum(screened[cross]))
        joint = [cross for cross in ranked if screened[cross][1] > thresholds.SCREENED_JOINT * sample.least]
        yield from ([variables[at] for at in cross] for cross in joint[: thresholds.SURFACES_FITTED[depth]])
        wider = (tuple(sorted({*cross, at})) for cross in ranked[:3] for at in range(len(variables)) if at not in cross)
        crosses = sorted(set(wider))
