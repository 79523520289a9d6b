"""Which rows are meant to be scored: the user's filters, and the test part of a split."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from regdiag import words
from regdiag.data.rows import MERGED, MISSING, SMALLEST_GROUP, Category
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.columns import as_labels
from regdiag.inputs.splits import TRAINING, find_split, is_plain_stage, split_parts, stage
from regdiag.inputs.table import Table
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Mask


@dataclass(frozen=True)
class Selection:
    settings: Settings
    wanted: Mask
    set_aside: dict[str, int]
    # The parts of a split, ending with the one that is scored.
    parts: dict[str, Mask]
    remarks: list[str]


def select(table: Table, weight: Floats | None, settings: Settings) -> Selection:
    wanted = filtered(table, settings)
    aside = {"outside --where": ~wanted}
    if weight is not None:
        aside["zero weight"] = wanted & (weight == 0)
        wanted = wanted & (weight != 0)
    split, remarks = find_split(table, settings) if settings.split is None else (settings.split or None, [])
    parts = split_parts(table, split, wanted) if split else {}
    if settings.confidential and not settings.split:  # Nobody named this column, so only its stages are shown.
        parts = {_stage_only(label, position): rows for position, (label, rows) in enumerate(parts.items(), 1)}
    if parts:
        *others, scored = parts
        for label in others:
            is_private = settings.confidential and parts[label].sum() < SMALLEST_GROUP
            reason = f"{split} = {MERGED if is_private else label}"
            aside[reason] = aside.get(reason, False) | parts[label]
        wanted = parts[scored]
        in_sample = " They are training rows, so the errors are in-sample." * (stage(scored) == TRAINING)
        remarks.append(f"Only the rows with {split} = {scored} are scored.{in_sample}")
    set_aside = {reason: int(rows.sum()) for reason, rows in aside.items() if rows.any()}
    return Selection(settings.but(split=split), wanted, set_aside, parts, remarks)


def _stage_only(label: str, position: int) -> str:
    return label if is_plain_stage(label) or label == MISSING else f"(withheld {position})"


def filtered(table: Table, settings: Settings) -> Mask:
    kept = np.ones(table.length, bool)
    for name, wanted in settings.where.items():
        category = as_labels(table, name)
        levels = [_level(table, name, category, value) for value in wanted]
        kept &= np.isin(category.codes, levels)
    return kept


def _level(table: Table, name: str, category: Category, value: str) -> int:
    spellings = [value or MISSING]
    if table.kind(name) == "numbers":
        with suppress(ValueError):
            spellings.append(repr(float(value)).removesuffix(".0"))
    for spelling in spellings:
        if found := words.counterparts([spelling], category.labels):
            return category.labels.index(found[spelling])
    hint = did_you_mean(value, category.labels[:1000])
    raise InputError(f'No row of {table.source} has {name} = "{value}".{hint} Correct --where.')
