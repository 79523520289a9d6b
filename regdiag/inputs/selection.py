"""Which rows are meant to be scored: the user's filters, and the test part of a split."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.rows import MISSING, Category
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.columns import as_labels
from regdiag.inputs.splits import TRAINING, find_split, is_plain_stage, split_parts, stage
from regdiag.inputs.table import Table
from regdiag.privacy.labels import shown_parts
from regdiag.stats.numeric import Floats, Mask


@dataclass(frozen=True)
class Selection:
    split: str
    wanted: Mask
    set_aside: dict[str, int]
    # The parts of a split, ending with the one that is scored.
    parts: dict[str, Mask]
    training: Mask
    remarks: list[str]


def select(table: Table, weight: Floats | None, settings: Resolved) -> Selection:
    wanted = filtered(table, settings.where)
    aside = {"outside --where": ~wanted}
    if weight is not None:
        aside["zero weight"] = wanted & (weight == 0)
        wanted = wanted & (weight != 0)
    split, remarks = find_split(table, settings) if settings.split is None else (settings.split or None, [])
    parts = split_parts(table, split, wanted) if split else {}
    shown = shown_parts(parts, settings.asked, is_plain_stage)
    if parts:
        *others, scored = parts
        for label in others:
            reason = f"{split} = {shown[label]}"
            aside[reason] = aside.get(reason, False) | parts[label]
        wanted = parts[scored]
        in_sample = " They are training rows, so the errors are in-sample." if stage(scored) == TRAINING else ""
        remarks.append(f"Only the rows with {split} = {shown[scored]} are scored.{in_sample}")
    set_aside = {reason: int(rows.sum()) for reason, rows in aside.items() if rows.any()}
    learned = np.logical_or.reduce([parts[label] for label in list(parts)[:-1] if stage(label) == TRAINING])
    return Selection(split or "", wanted, set_aside, {shown[label]: parts[label] for label in parts}, learned, remarks)


def filtered(table: Table, where: Mapping[str, Sequence[str]]) -> Mask:
    kept = np.ones(table.length, bool)
    for name, wanted in where.items():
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
