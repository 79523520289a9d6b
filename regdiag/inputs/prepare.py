"""From a table and the settings to the test set, with an account of everything left out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from regdiag import words
from regdiag.data import labels
from regdiag.data.category import MISSING
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Rows
from regdiag.data.test_set import TestSet
from regdiag.errors import InputError
from regdiag.families import named_family
from regdiag.inputs.arrow import is_text
from regdiag.inputs.backtests import History, with_cutoffs, with_horizon
from regdiag.inputs.columns import as_labels, measure
from regdiag.inputs.exposure import check_totals
from regdiag.inputs.features import read_columns, read_gate_columns
from regdiag.inputs.filters import filtered
from regdiag.inputs.order import feature_order, read_time, repeated_keys, time_order, timeline
from regdiag.inputs.roles import named_columns, resolve_columns, role_columns
from regdiag.inputs.selection import select
from regdiag.inputs.table import Table
from regdiag.inputs.text.targets import check_one_spelling
from regdiag.inputs.totals import data_rows
from regdiag.inputs.training import read_training
from regdiag.privacy.disclosure import smallest_group
from regdiag.stats.numeric import Ints, Mask, steady


def prepare(table: Table, settings: Resolved, train: Table | None = None) -> TestSet:
    settings = resolve_columns(table, settings)
    table.require_rows()
    table, footer = data_rows(table, settings.targets, settings)
    table, settings = with_horizon(table, settings, train)
    for name in settings.where:
        table.require(name, "--where")
    everything, is_predicted = _measures(table, settings)
    selection, has_actual = select(table, everything.weight, settings), np.isfinite(everything.actual)
    wanted, usable, settings = selection.wanted, has_actual & is_predicted, replace(settings, split=selection.split)
    _check_enough(table, settings, wanted, everything)
    if family := named_family(settings.asked.family, settings.asked.power):
        impossible, rule = family.cannot_be(everything.actual)
        _refuse(
            table,
            settings.actual,
            wanted & usable & impossible,
            f"must be {rule} for the {family.title} family (or set --family)",
        )
    rows, positions, time_remarks = _ordered(table, everything, np.flatnonzero(wanted & usable), settings)

    # A column such as year, which we only guessed to be the time, may as well be one of the model's features.
    is_guess = settings.time is None and rows.time is not None and not rows.time.is_calendar and not rows.is_series
    settings = replace(settings, time=rows.time.name if rows.time else "")
    taken = role_columns(replace(settings, time="") if is_guess else settings)
    key_remarks, named = repeated_keys(table, positions, rows, settings), named_columns(table, settings)
    in_file_order = len(positions) == table.length and bool((np.diff(positions) > 0).all())
    columns = read_columns(table, slice(None) if in_file_order else positions, settings, taken, named)
    rows = replace(rows, segments=columns.segments, numbers=columns.numbers, categories=columns.categories)
    if (order := feature_order(rows)) is not None:
        rows, positions = rows.take(order), positions[order]
    if train is None and selection.training.any():
        train = table.take(np.flatnonzero(selection.training))
    unpredicted = np.flatnonzero(wanted & has_actual & ~usable)
    training, past = (read_training(train, rows, settings) if train else None) or (None, None)
    if rows.horizon is not None and rows.time is not None:
        # A filter on the period or the horizon leaves the other rows' actuals as true as they were.
        others = {
            key: one
            for key, one in settings.where.items()
            if key not in (settings.time, settings.horizon, settings.cutoff)
        }
        known = np.flatnonzero(has_actual & filtered(table, others))
        own = History.of(table, known, everything.actual[known], rows, settings)
        cutoff = timeline(table, settings.cutoff).take(positions) if settings.cutoff else None
        rows = with_cutoffs(rows, cutoff, list(filter(None, [own, past])))
    unused = (
        [f'The training rows are not used, as they have no "{settings.exposure}".'] if train and not training else []
    )
    return TestSet(
        settings=replace(settings, history=None if training is None else training.naive_digest),
        rows=replace(rows, training=training),
        missing_actuals=int((wanted & ~has_actual).sum()),
        unpredicted=len(unpredicted),
        gate_columns=read_gate_columns(table, np.append(positions, unpredicted), settings),
        named=named,
        ignored=columns.ignored,
        set_aside=footer | selection.set_aside,
        remarks=(*selection.remarks, *time_remarks, *key_remarks, *unused, *_selected_on_actual(settings)),
        splits={label: everything.take(part & usable) for label, part in selection.parts.items()},
        respelled=table.respelled,
    )


def _selected_on_actual(settings: Resolved) -> Iterator[str]:
    if settings.actual in settings.where:
        fact = "Rows are chosen by their actual, which makes even a sound model look biased and miscalibrated."
        yield f"{fact} To judge large or small cases, filter on the prediction."


def _measures(table: Table, settings: Resolved) -> tuple[Rows, Mask]:
    """Every row's numbers, gaps and all; and whether any forecast predicts it."""
    actual, *others = (measure(table, name, is_target=True) for name in settings.targets)
    rows = Rows(
        actual=actual,
        forecasts=dict(zip(settings.targets[1:], others, strict=True)),
        row_number=(np.arange(table.length) if table.origin is None else table.origin).astype(np.int32) + 1,
        weight=measure(table, settings.weight) if settings.weight else None,
        unit=settings.unit,
        smallest_group=smallest_group(settings.asked),
    )
    if written := [name for name in settings.targets if is_text(table.head(name))]:
        check_one_spelling(table, settings.targets, written)
    is_predicted = np.logical_or.reduce([np.isfinite(rows.forecasts[name]) for name in settings.forecasts])
    if rows.weight is not None:
        unusable = np.isfinite(actual) & is_predicted & ~(np.isfinite(rows.weight) & (rows.weight >= 0))
        _refuse(table, settings.weight, unusable, "must be a weight of 0 or more")
    if settings.lower and settings.upper:
        _check_order(table, rows, [settings.lower, settings.upper])
    _check_order(table, rows, list((settings.quantile_columns or {}).values()))
    rows = with_whole_quantiles(rows, settings)
    is_predicted = np.logical_or.reduce([np.isfinite(rows.forecasts[name]) for name in settings.forecasts])
    if settings.exposure:
        rows = _as_rates(table, rows, settings.exposure, settings.predicted, is_predicted)
    return rows, is_predicted


def with_whole_quantiles(rows: Rows, settings: Resolved) -> Rows:
    """The loss needs them all, so a row that lacks one has no prediction."""
    if not (settings.quantile and settings.quantile_columns):
        return rows
    is_whole = np.isfinite([rows.forecasts[name] for name in settings.quantile_columns.values()]).all(axis=0)
    predicted = np.where(is_whole, rows.forecasts[settings.predicted], np.nan)
    return replace(rows, forecasts={**rows.forecasts, settings.predicted: predicted})


def _check_order(table: Table, rows: Rows, names: list[str]) -> None:
    """Rows that cross are scored as given. If most do, the columns are swapped."""
    for lower, upper in pairwise(names):
        is_crossed = rows.forecasts[lower] > rows.forecasts[upper]
        if is_crossed.sum() > np.count_nonzero(rows.forecasts[lower] < rows.forecasts[upper]):
            _refuse(table, lower, is_crossed, f'must not lie above "{upper}"')


def _as_rates(table: Table, rows: Rows, name: str, predicted: str, is_predicted: Mask) -> Rows:
    """A row with no exposure and no actual says nothing, and is set aside for its zero weight."""
    exposure = measure(table, name)
    is_usable = np.isfinite(exposure) & ((exposure > 0) | ((exposure == 0) & (rows.actual == 0)))
    _refuse(table, name, np.isfinite(rows.actual) & is_predicted & ~is_usable, "must be an exposure above 0")
    known = is_usable & (exposure > 0) & np.isfinite(rows.actual + rows.forecasts[predicted])
    check_totals(rows.actual[known], rows.forecasts[predicted][known], exposure[known])
    per = np.where(is_usable & (exposure > 0), exposure, 1)
    # Without their last bits, so that a flat tariff's rates tie.
    forecasts = {name: steady(values / per) for name, values in rows.forecasts.items()}
    weight = exposure if rows.weight is None else exposure * rows.weight
    return replace(rows, actual=steady(rows.actual / per), forecasts=forecasts, weight=weight, exposure=exposure)


def _refuse(table: Table, name: str | None, faulty: Mask, rule: str) -> None:
    if name and faulty.any():
        place = table.place(name, int(np.argmax(faulty)))
        rows = words.count(int(faulty.sum()), "row")
        raise InputError(f'Column "{name}" {rule}, but is not in {rows} ({place}). Correct them.')


def _check_enough(table: Table, settings: Resolved, wanted: Mask, everything: Rows) -> None:
    known = wanted & np.isfinite(everything.actual)
    for name in settings.forecasts:
        if not (rows := int((known & np.isfinite(everything.forecasts[name])).sum())):
            raise InputError(
                f'{table.source} has no usable rows: {(wanted & ~known).sum():,} lack an actual in "{settings.actual}" '
                f'and {known.sum():,} lack a prediction in "{name}". Check --actual, --predicted and any filters.'
            )
        if rows < (least := everything.smallest_group):
            raise InputError(f"A confidential report needs {least} rows or more, and {table.source} has {rows}.")


def _ordered(table: Table, everything: Rows, positions: Ints, settings: Resolved) -> tuple[Rows, Ints, list[str]]:
    """These rows with their keys, in time order; where each stands in the table; and remarks."""
    time, remarks = read_time(table, positions, settings)
    entity = [labels.crossed([as_labels(table, one, positions) for one in settings.entity])] if settings.entity else []
    keys = entity + ([as_labels(table, settings.horizon, positions)] if settings.horizon else [])
    rows = replace(
        everything if len(positions) == table.length else everything.take(positions),
        time=time,
        series=labels.crossed(keys) if keys else None,
        entity=entity[0] if entity else None,
        ids=pc.fill_null(table.text(settings.id).take(positions), MISSING).combine_chunks() if settings.id else None,
    )
    if settings.horizon:
        steps, scored = measure(table, settings.horizon), np.zeros(table.length, bool)
        scored[positions] = True
        is_whole_steps = (steps >= 0) & (steps < 1e9) & (steps == np.floor(steps))
        for name in (settings.cutoff, time.name) if time and settings.cutoff else ():
            is_absent = scored & np.isnan(timeline(table, name or "").values)
            _refuse(table, name, is_absent, "must be filled in for a backtest")
        _refuse(table, settings.horizon, scored & ~is_whole_steps, "must count whole steps ahead")
        rows = replace(rows, horizon=np.maximum(steps[positions], 1).astype(np.int32))
    order = time_order(rows) if time else None
    return (rows, positions, remarks) if order is None else (rows.take(order), positions[order], remarks)
