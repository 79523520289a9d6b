"""A surface as a person can read it: by its coarse cells that are furthest off."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.corrections import PREDICTION, numbers_of
from regdiag.causes.finding import Finding
from regdiag.causes.places import condition_in_words
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.causes.variables import Variable, cells_of, in_parts
from regdiag.data.category import MISSING
from regdiag.record.schema import Condition, Plot
from regdiag.stats.groups import sums
from regdiag.stats.numeric import ratio

LINES, BARS = 3, 8


def describe_surface(chosen: list[Variable], kind: str, joint: float, errors: Errors, sample: Sample) -> Finding:
    coarse, names = in_parts(chosen, 3), [one.name for one in chosen if one.source != PREDICTION]
    levels = sample.by(cells_of(coarse))
    pull = np.where(levels.rows >= sample.columns.fewest, levels.mean * np.sqrt(levels.mass), 0)
    ends = sorted({int(at) for at in (pull.argmax(), pull.argmin()) if pull[at]}, key=lambda at: -abs(pull[at]))
    cells = [(_in_words(coarse, at, sample), levels.mean[at]) for at in ends]
    title = f"Residual by {words.listing(one.name for one in chosen)}"
    plot = _lines(title, coarse, levels, sample) or _bars(title, coarse, levels, sample)
    cycles = tuple(Condition(column=one.name) for one in chosen if one.is_cycle)
    story = "interaction.surface" if names[1:] else "interaction.by_size"
    return Finding(story, {"names": names, "joint": joint, "cells": cells}, plot, conditions=cycles, kind=kind)


def _lines(title: str, coarse: list[Variable], levels: Levels, sample: Sample) -> Plot | None:
    """Along the first number, for the few cells of the other columns that hold most."""
    if (number := next((one for one in coarse if one.cuts is not None), None)) is None:
        return None
    others, values = [one for one in coarse if one is not number], numbers_of(number.source, sample.rows)
    cells, held = cells_of(others), ratio(levels.gain, levels.rows)[cells_of(coarse)]
    known = replace(sample, weight=sample.weight * ~np.isnan(values)).by(cells)
    shown = figures.shown_levels(known, sums(cells, held), 4 * sample.columns.fewest, most=LINES)
    parts = {_in_words(others, at, sample): np.where(cells == at, values, np.nan) for at in shown}
    profiles = {name: figures.Profile.of(part, sample, most=8) for name, part in parts.items()}
    label = figures.axis_label(number.source.column, sample.rows)
    return figures.lines(label, title, profiles, sample.rows) if profiles else None


def _bars(title: str, coarse: list[Variable], levels: Levels, sample: Sample) -> Plot:
    shown = figures.shown_levels(levels, levels.gain, sample.columns.fewest, most=BARS)
    names = [_in_words(coarse, at, sample, is_short=True) if at in shown else "" for at in range(len(levels.rows))]
    return figures.by_level("", names, levels, shown, sample.rows).model_copy(update={"title": title})


def _in_words(variables: Sequence[Variable], cell: int, sample: Sample, *, is_short: bool = False) -> str:
    codes = np.unravel_index(cell, [one.size for one in variables])
    conditions = [_condition(one, int(code), sample) for one, code in zip(variables, codes, strict=True)]
    if is_short:
        return " / ".join("".join(one.levels) or condition_in_words(one) for one in conditions)
    return words.listing(map(condition_in_words, conditions))


def _condition(variable: Variable, code: int, sample: Sample) -> Condition:
    if variable.cuts is None or code == variable.size - 1:
        return Condition(column=variable.name, levels=(variable.labels[code] if variable.labels else MISSING,))
    digits = 1 - math.floor(math.log10(np.nanstd(numbers_of(variable.source, sample.rows))))
    ends = [None, *(round(cut, digits) for cut in variable.cuts.tolist()), None]
    return Condition(column=variable.name, low=ends[code], high=ends[code + 1])
