"""Actuals that arrive later, in a table of their own."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag import words
from regdiag.data.category import MISSING
from regdiag.data.labels import NAMES_A_THING
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError, NoColumnError
from regdiag.inputs.columns import as_labels, measure
from regdiag.inputs.filters import filtered_where_possible
from regdiag.inputs.order import timeline
from regdiag.inputs.roles import spelled_as_in, time_candidates, usual_column
from regdiag.inputs.table import Table
from regdiag.inputs.totals import data_rows
from regdiag.stats.numeric import Ints, Mask


@dataclass(frozen=True)
class Joined:
    table: Table
    settings: Resolved
    # Among the rows that `where` keeps, as far as each table has its columns.
    unmatched: dict[Literal["predictions", "actuals"], int]
    remark: str


def with_actuals(table: Table, actuals: Table, settings: Resolved) -> Joined:
    asked, settings = settings.actual, spelled_as_in(table, replace(settings, actual=""))
    actuals.check_headers(settings.ignore)
    keys = _keys(table, actuals, settings)
    name = _actual_column(actuals, asked, [actuals.find(key) or "" for key in keys])
    actuals = data_rows(actuals, [name], settings)[0]
    ours, theirs = zip(*(_codes(table, actuals, key) for key in keys), strict=True)
    wanted, given = (pd.MultiIndex.from_arrays(codes) for codes in (ours, theirs))
    has_key = np.min(theirs, axis=0) >= 0
    _refuse_repeats(actuals, given.duplicated() & has_key, keys)
    if not (settings.cutoff or settings.horizon):  # A backtest predicts each actual several times.
        _refuse_repeats(table, wanted.duplicated() & (np.min(ours, axis=0) >= 0), keys)
    match = np.append(np.flatnonzero(has_key), -1)[given[has_key].get_indexer(wanted)]
    if not (match >= 0).any():
        raise InputError(
            f"No row of {table.source} matches one of {actuals.source} by {words.listing(keys)}. Check both."
        )
    if (taken := table.find(name)) and not all(
        cell == "" for cell in table.cells(taken, 0, table.length // 2, table.length - 1)
    ):
        raise InputError(f'{table.source} has a column "{taken}" of its own. Remove it, or leave out --actuals.')
    raw = actuals.load(actuals.names.index(name))
    column = (
        raw if pa.types.is_duration(raw.type) else pa.array(measure(actuals, name, is_target=True), from_pandas=True)
    )
    unmatched: dict[Literal["predictions", "actuals"], int] = {
        "predictions": int(np.count_nonzero((match < 0) & filtered_where_possible(table, settings.where))),
        "actuals": int(
            np.count_nonzero(
                ~np.isin(np.arange(actuals.length), match) & filtered_where_possible(actuals, settings.where)
            )
        ),
    }
    lacking = f"{words.count(unmatched['predictions'], 'prediction finds', 'predictions find')} none"
    unused = f"{words.count(unmatched['actuals'], 'actual finds', 'actuals find')} no prediction"
    remark = f"The actuals come from {actuals.source}, by {words.listing(keys)}: {lacking}, and {unused}."
    joined = table.with_column(taken or name, column.take(pa.array(match, mask=match < 0)))
    return Joined(joined, replace(settings, actual=taken or name), unmatched, remark)


def _keys(table: Table, actuals: Table, settings: Resolved) -> list[str]:
    times = [settings.time] if settings.time else [] if settings.time == "" else time_candidates(table, settings)
    shared = [
        name
        for name in table.names
        if NAMES_A_THING.search(name) and actuals.find(name) and name not in settings.entity
    ]
    by_time = [*times, *settings.entity] if len(times) == 1 else []
    if settings.id and (actuals.find(settings.id) or not by_time):
        return [actuals.require(settings.id, "--id") and settings.id]
    if by_time and all(map(actuals.find, by_time)):
        return [*by_time, *shared]
    if len(shared) == 1 and not settings.entity:
        return shared
    fact = f"{actuals.source} has the columns {actuals.listed()}, and no key that {table.source} shares."
    raise InputError(f"{fact} Name one with --id, or with --time and --entity.")


def _actual_column(actuals: Table, asked: str, keys: list[str]) -> str:
    if asked:
        return actuals.require(asked, "--actual")
    free = [name for name in actuals.names if name not in keys]
    try:
        return usual_column(actuals, "actual", free)
    except NoColumnError:
        if len(numeric := [name for name in free if actuals.kind(name) == "numbers"]) == 1:
            return numeric[0]
        raise


def _codes(table: Table, actuals: Table, key: str) -> tuple[Ints, Ints]:
    """One numbering of both tables' values, with −1 where one is missing."""
    sides = (table, key), (actuals, actuals.find(key) or "")
    if any(side.kind(name) == "dates" for side, name in sides):
        times = [timeline(side, name) for side, name in sides]
        if len({time.utc_offset is None for time in times}) > 1:
            raise InputError(
                f'Column "{key}" has a time zone in one table and none in the other. Give both, or neither.'
            )
        codes = pd.factorize(np.concatenate([time.values for time in times]))[0]
        return codes[: table.length], codes[table.length :]
    ours, theirs = (as_labels(side, name) for side, name in sides)
    spelled = words.counterparts(theirs.labels, ours.labels)
    names = [*ours.labels, *(spelled.get(label, label) for label in theirs.labels)]
    codes = pd.factorize(np.array([None if label == MISSING else label for label in names], object))[0]
    return codes[ours.codes], codes[len(ours.labels) :][theirs.codes]


def _refuse_repeats(table: Table, is_repeated: Mask, keys: list[str]) -> None:
    if is_repeated.any():
        place = table.place(table.find(keys[0]) or "", int(is_repeated.argmax()))
        rows = words.count(int(is_repeated.sum()), "row")
        fact = f"In {table.source}, the {words.listing(keys)} of {rows} is that of an earlier one ({place})."
        raise InputError(f"{fact} Keep one row for each, or name what tells them apart with --id or --entity.")
