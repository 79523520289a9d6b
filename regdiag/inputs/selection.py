"""Which rows are meant to be scored: the user's filters, and the test part of a split."""

from dataclasses import dataclass

import numpy as np

from regdiag.data.resolved import Resolved
from regdiag.errors import InputError
from regdiag.inputs.filters import filtered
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
    if not wanted.any():
        raise InputError(f"No row of {table.source} meets every condition of --where. Widen it.")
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
