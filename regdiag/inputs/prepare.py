"""From a table and the settings to the rows that are scored, with an account of everything left out."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from regdiag import words
from regdiag.data.rows import MISSING, SMALLEST_GROUP, Predictions
from regdiag.data.test_set import Dataset, Edges
from regdiag.errors import InputError
from regdiag.inputs import labels
from regdiag.inputs.columns import as_labels, measure
from regdiag.inputs.features import read_columns
from regdiag.inputs.gate_levels import read_gate_levels
from regdiag.inputs.order import read_time, repeated_keys, settled, time_order
from regdiag.inputs.roles import named_columns, resolve_columns, role_columns
from regdiag.inputs.selection import select
from regdiag.inputs.spellings import spelling_remarks
from regdiag.inputs.splits import TRAINING, stage
from regdiag.inputs.table import Table
from regdiag.inputs.targets import check_one_spelling, target_columns, with_decimal_mark, with_unit_of_durations
from regdiag.inputs.totals import without_notes, without_totals
from regdiag.inputs.training import read_training
from regdiag.privacy.labels import with_labels_withheld
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Ints, Mask


def prepare(table: Table, settings: Settings, train: Table | None = None, edges: Edges | None = None) -> Dataset:
    """`edges` says where to cut the gates' columns of measurements, if a baseline has settled that."""
    settings = resolve_columns(table, settings)
    assert settings.actual and settings.predicted
    if not table.length:
        raise InputError(f"{table.source} has a header but no rows. Check the export.")
    table, notes = without_notes(table)
    settings = with_unit_of_durations(table, settings)
    table = with_decimal_mark(replace(table, settings=settings), target_columns(settings))
    table, totals = without_totals(table, target_columns(settings)[:2])
    footer = {what: rows for what, rows in (("totals", totals), ("notes under the table", notes)) if rows}
    everything = _measures(table, settings)
    selection = select(table, everything.weight, settings)
    settings, wanted, parts = selection.settings, selection.wanted, selection.parts

    has_actual = np.isfinite(everything.actual)
    usable = has_actual & np.isfinite(everything.predicted)
    missing_actuals, missing_predictions = int((wanted & ~has_actual).sum()), int((wanted & has_actual & ~usable).sum())
    positions = np.flatnonzero(wanted & usable)
    _check_enough(table, settings, len(positions), missing_actuals, missing_predictions)

    rows, positions, time_remarks = _ordered(table, everything, positions, settings)
    # A column such as year, which we only guessed to be the time, may as well be one of the model's features.
    is_guess = settings.time is None and rows.time is not None and not rows.time.is_calendar and not rows.is_series
    settings = settings.but(time=rows.time.name if rows.time else None)
    taken = role_columns(table, settings.but(time=None) if is_guess else settings)
    key_remarks, named = repeated_keys(table, positions, rows, settings), named_columns(table, settings)
    in_file_order = len(positions) == table.length and bool((np.diff(positions) > 0).all())
    gated = read_gate_levels(table, positions, np.flatnonzero(wanted & has_actual & ~usable), settings, edges or {})
    columns = read_columns(table, slice(None) if in_file_order else positions, settings, taken, named, gated)
    rows = replace(
        rows, segments=columns.segments, gated=gated.levels, numbers=columns.numbers, categories=columns.categories
    )

    learned = [part for label, part in list(parts.items())[:-1] if stage(label) == TRAINING]
    if train is None and learned:
        train = table.take(np.flatnonzero(np.logical_or.reduce(learned)))
    training = read_training(train, rows, settings) if train else None
    dataset = Dataset(
        rows=replace(settled(rows) if rows.time else rows, training=training),
        settings=settings,
        named=named,
        ignored=columns.ignored,
        missing_actuals=missing_actuals,
        missing_predictions=missing_predictions,
        set_aside=footer | selection.set_aside,
        remarks=(*selection.remarks, *time_remarks, *key_remarks),
        splits={label: everything.take(part & usable) for label, part in parts.items() if (part & usable).any()},
        unpredicted=gated.unpredicted,
        edges=gated.edges,
    )
    dataset = with_labels_withheld(dataset)
    return replace(dataset, remarks=(*dataset.remarks, *spelling_remarks(dataset, table.respelled)))


def _measures(table: Table, settings: Settings) -> Predictions:
    """Every row's numbers, gaps and all."""

    def end(name: str | None) -> Floats | None:
        return measure(table, name, is_target=True) if name else None

    assert settings.actual and settings.predicted
    rows = Predictions(
        actual=measure(table, settings.actual, is_target=True),
        predicted=measure(table, settings.predicted, is_target=True),
        row_number=(np.arange(table.length) if table.origin is None else table.origin).astype(np.int32) + 1,
        weight=measure(table, settings.weight) if settings.weight else None,
        lower=end(settings.lower),
        upper=end(settings.upper),
        unit=settings.unit,
        confidential=settings.confidential,
    )
    check_one_spelling(table, target_columns(settings))
    if rows.weight is not None:
        scorable = np.isfinite(rows.actual) & np.isfinite(rows.predicted)
        unusable = scorable & ~(np.isfinite(rows.weight) & (rows.weight >= 0))
        _refuse(table, settings.weight, unusable, "must be a weight of 0 or more")
    if rows.lower is not None and rows.upper is not None:
        _refuse(table, settings.lower, rows.lower > rows.upper, f'must not lie above "{settings.upper}"')
    return rows


def _refuse(table: Table, name: str | None, faulty: Mask, rule: str) -> None:
    if name and faulty.any():
        place = table.place(name, int(np.argmax(faulty)))
        raise InputError(
            f'Column "{name}" {rule}, but is not in {words.count(int(faulty.sum()), "row")} ({place}). Correct them.'
        )


def _check_enough(table: Table, settings: Settings, rows: int, missing_actuals: int, missing_predictions: int) -> None:
    if not rows:
        raise InputError(
            f'{table.source} has no usable rows: {missing_actuals:,} lack an actual in "{settings.actual}" and '
            f'{missing_predictions:,} lack a prediction in "{settings.predicted}". '
            "Check --actual, --predicted and any filters."
        )
    if settings.confidential and rows < SMALLEST_GROUP:
        raise InputError(f"A confidential report needs {SMALLEST_GROUP} rows or more, and {table.source} has {rows}.")


def _ordered(
    table: Table, everything: Predictions, positions: Ints, settings: Settings
) -> tuple[Predictions, Ints, list[str]]:
    """The scored rows with their keys, in time order; where each stands in the table; and remarks."""
    time, remarks = read_time(table, positions, settings)
    entity = (
        [labels.crossed([as_labels(table, name, positions) for name in settings.entity])] if settings.entity else []
    )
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
        _refuse(
            table,
            settings.horizon,
            scored & ~((steps >= 0) & (steps < 1e9) & (steps == np.floor(steps))),
            "must count whole steps ahead",
        )
        rows = replace(rows, horizon=np.maximum(steps[positions], 1).astype(np.int32))
    order = time_order(rows) if time else None
    return (rows, positions, remarks) if order is None else (rows.take(order), positions[order], remarks)
