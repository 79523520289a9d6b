"""A residual that follows two or three things together, in any shape. The prediction may be one of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from regdiag import words
from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import PREDICTION, Shape, numbers_of
from regdiag.causes.finding import Finding
from regdiag.causes.places import condition_in_words
from regdiag.causes.remedies import Remedy, cross_fitted, usual_folds
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.causes.variables import Variable, of_inputs
from regdiag.data.rows import MISSING
from regdiag.record.schema import Condition
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, fraction, ratio

LINES = 3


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
                partial(_describe, chosen, _kind(named), min(fraction(trial.joint_gain, trial.fresh_gain), 1)),
            )
            pattern = Pattern(_kind(named), columns, shape, describe, 1, math.comb(len(variables), len(chosen)))
            preference = thresholds.SURFACE_PREFERENCE[len(named) - 1]
            yield replace(pattern, level=100 + len(chosen), is_centred=True, remedy=remedy, preference=preference)


def _kind(named: Sequence[Variable]) -> str:
    if all(one.is_cycle for one in named):
        return "seasonality"
    return "interaction" if named[1:] else "segment_bias" if named[0].cuts is None else "missed_feature"


def _cells(variables: Sequence[Variable]) -> Ints:
    return np.ravel_multi_index(tuple(one.codes for one in variables), [one.size for one in variables])


def _coarse(variables: Sequence[Variable], parts: int) -> list[Variable]:
    return [one.coarse(np.arange(1, parts) / parts) for one in variables]


def _promising(variables: list[Variable], sample: Sample) -> Iterator[list[Variable]]:
    """A screen by the means of coarse cells, for the crosses that hold more than their columns do one by one."""
    weight, noise = sample.weight, sample.centred.total / sample.size

    def gains(some: Sequence[Variable], *weighted: Floats) -> list[float]:
        mass = sums(cells := _cells(some), weight)
        luck = thresholds.CELL_LUCK * noise * np.count_nonzero(mass)
        return [float(ratio(sums(cells, values) ** 2, mass).sum() - luck) for values in weighted]

    whole = left = sample.centred.weighted
    variables = sorted(variables, key=lambda one: -gains([one], whole)[0])[: thresholds.MOST_CROSSED]
    by_depth = {depth: _coarse(variables, parts) for depth, parts in thresholds.SCREEN_PARTS.items()}
    for one in by_depth[2]:
        left = left - weight * ratio(sums(one.codes, left), sums(one.codes, weight))[one.codes]
    crosses = list(combinations(range(len(variables)), 2))
    for depth, coarse in by_depth.items():
        fitting = (one for one in crosses if math.prod(coarse[at].size for at in one) <= thresholds.MOST_NODES)
        screened = {cross: gains([coarse[at] for at in cross], whole, left) for cross in fitting}
        ranked = sorted(screened, key=lambda cross: -sum(screened[cross]))
        joint = [cross for cross in ranked if screened[cross][1] > thresholds.SCREENED_JOINT * sample.least]
        yield from ([variables[at] for at in cross] for cross in joint[: thresholds.SURFACES_FITTED[depth]])
        wider = (tuple(sorted({*cross, at})) for cross in ranked[:3] for at in range(len(variables)) if at not in cross)
        crosses = sorted(set(wider))


def _describe(chosen: list[Variable], kind: str, joint: float, errors: Errors, sample: Sample) -> Finding:
    """By the two coarse cells that are furthest off in each direction."""
    coarse = _coarse(chosen, 3)
    levels = sample.by(_cells(coarse))
    pull = np.where(levels.rows >= sample.columns.fewest, levels.mean * np.sqrt(levels.mass), np.nan)
    ends = (
        [] if np.isnan(pull).all() else sorted({np.nanargmax(pull), np.nanargmin(pull)}, key=lambda at: -abs(pull[at]))
    )
    facts = {"names": [one.name for one in chosen if one.source != PREDICTION], "joint": joint}
    facts["cells"] = [(_cell_in_words(coarse, int(at), sample), levels.mean[at], levels.rows[at]) for at in ends]
    title = words.listing(one.name for one in chosen)
    if number := next((one for one in chosen if one.cuts is not None), None):
        others = [one for one in coarse if one.name != number.name]
        cells, values = _cells(others), numbers_of(number.source, sample.rows)
        held = ratio(sums(_cells(coarse), sample.weighted) ** 2, levels.mass * levels.rows)[_cells(coarse)]
        known = replace(sample, weight=sample.weight * ~np.isnan(values)).by(cells)
        shown = figures.shown_levels(known, sums(cells, held), 4 * sample.columns.fewest, most=LINES)
        parts = {_cell_in_words(others, int(at), sample): np.where(cells == at, values, np.nan) for at in shown}
        profiles = {name: figures.Profile.of(part, sample, most=6) for name, part in parts.items()}
    if number and profiles:
        plot = figures.lines(
            words.sentence(number.name) if number.source == PREDICTION else number.name,
            f"Residual by {title}",
            profiles,
            sample.rows,
        )
    else:
        shown = figures.shown_levels(levels, levels.gain, sample.columns.fewest, most=8)
        names = {int(at): _cell_in_words(coarse, int(at), sample) for at in shown}
        plot = figures.by_level(
            title, [names.get(at, "") for at in range(len(levels.rows))], levels, shown, sample.rows
        )
    story = "interaction.by_size" if len(facts["names"]) == 1 else "interaction.surface"
    cycles = tuple(Condition(column=one.name) for one in chosen if one.is_cycle)
    return Finding(story, facts, plot, conditions=cycles, kind=kind)


def _cell_in_words(variables: Sequence[Variable], cell: int, sample: Sample) -> str:
    conditions = []
    for variable, code in zip(variables, np.unravel_index(cell, [one.size for one in variables]), strict=True):
        if variable.cuts is None or code == variable.size - 1:
            conditions.append(
                Condition(column=variable.name, levels=((*variable.labels, MISSING)[min(code, len(variable.labels))],))
            )
            continue
        deviation = float(np.nanstd(numbers_of(variable.source, sample.rows)))
        ends = [None, *(round(cut, 1 - math.floor(math.log10(deviation))) for cut in variable.cuts.tolist()), None]
        conditions.append(Condition(column=variable.name, low=ends[code], high=ends[code + 1]))
    return words.listing(map(condition_in_words, conditions))
