"""A backtest's horizon in steps, and what each series' past gives: the actual at the cutoff, and the naive errors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag import words
from regdiag.data import labels
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Rows
from regdiag.data.steps import Steps, gaps_within
from regdiag.data.timeline import DAY, Timeline
from regdiag.errors import InputError
from regdiag.inputs.columns import as_labels, measure, numbers_if_any
from regdiag.inputs.names import USUAL
from regdiag.inputs.order import timeline
from regdiag.inputs.roles import HORIZON, free_columns, time_candidates
from regdiag.inputs.table import Table, simplified
from regdiag.stats.groups import means, sums
from regdiag.stats.numeric import Floats, Ints, is_whole

# Of the rows.
UNEVEN = 0.02


@dataclass(frozen=True)
class History:
    """Actuals with their times, under the scored rows' entity codes. Other entities have −1."""

    entity: Ints
    time: Timeline | None
    actual: Floats

    @staticmethod
    def of(table: Table, positions: Ints, actual: Floats, rows: Rows, settings: Resolved) -> "History | None":
        """None if the table cannot tell the series apart."""
        if not all(names := [table.find(name) for name in settings.entity]):
            return None
        entity = np.zeros(len(positions), np.intp)
        if rows.entity is not None:
            theirs = labels.crossed([as_labels(table, name, positions) for name in filter(None, names)])
            spelled = words.counterparts(theirs.labels, rows.entity.labels)
            entity = pd.Index(rows.entity.labels).get_indexer(
                pd.Index([spelled.get(one, "") for one in theirs.labels])
            )[theirs.codes]
        name = table.find(settings.time or "")
        time = timeline(table.take(positions), name) if name else None
        return History(
            entity, time if time and rows.time and time.is_calendar == rows.time.is_calendar else None, actual
        )

    def naive_errors(self, entities: int, season: int) -> Floats:
        """Two lines: each entity's MAE and MSE when every actual is predicted by that of a season before."""
        order = np.lexsort([np.arange(len(self.actual)) if self.time is None else self.time.values, self.entity])
        order = order[self.entity[order] >= 0]
        if self.time is not None:  # A backtest's own training part may hold each time more than once.
            order = order[
                np.append(True, (np.diff(self.time.values[order]) != 0) | (np.diff(self.entity[order]) != 0))[
                    : len(order)
                ]
            ]
        later, earlier = order[season:], order[:-season]
        later, earlier = (side[self.entity[later] == self.entity[earlier]] for side in (later, earlier))
        errors, entity = self.actual[later] - self.actual[earlier], self.entity[later]
        found = np.array([means(entity, part, entities) for part in (np.abs(errors), errors**2)])
        return np.where((found > 0) & (sums(entity, size=entities) > 0), found, np.nan)


def with_horizon(table: Table, settings: Resolved, train: Table | None = None) -> tuple[Table, Resolved]:
    """With a column of whole steps ahead, if a cutoff or a duration gives them, or if a column plainly holds them."""
    is_duration = bool(settings.horizon and table.holds_durations(settings.horizon))
    times = list(filter(None, [settings.time])) if settings.time is not None else time_candidates(table, settings)
    if len(times) != 1 and (settings.cutoff or is_duration):
        raise InputError(
            "A cutoff, or a duration as the horizon, needs the time that is forecast. Name it with --time."
        )
    if len(times) != 1 or (settings.horizon and not is_duration):
        return table, settings
    usual = [name for name in free_columns(table, settings) if simplified(name) in USUAL["horizon"]]
    if not (settings.cutoff or is_duration):
        keys = [times[0], *settings.entity]
        found = (name for name in usual if settings.horizon is None and _tells_forecasts_apart(table, name, keys))
        return table, replace(settings, horizon=next(found, settings.horizon))
    settings = replace(settings, time=times[0])
    # The history shows the step even where the backtest keeps only some horizons.
    gaps = [settings.step, *(_smallest_gap(one, settings) for one in (table, train) if one)]
    steps = steps_ahead(table, settings := replace(settings, step=min(filter(None, gaps), default=None)))
    # A column that says the same is used as it is, and one of durations is replaced.
    same = (name for name in usual if table.holds_durations(name) or np.array_equal(numbers_if_any(table, name), steps))  # type: ignore[arg-type]
    name = settings.horizon or next(same, "steps ahead" if table.find(HORIZON) else HORIZON)
    return table.with_column(name, pa.array(steps, from_pandas=True)), replace(settings, horizon=name)


def steps_ahead(table: Table, settings: Resolved) -> Floats:
    time = timeline(table, settings.time or "")
    if settings.cutoff:
        cutoff = timeline(table, settings.cutoff)
        if cutoff.is_calendar != time.is_calendar or (cutoff.values > time.values).any():
            raise InputError(
                f'Column "{settings.cutoff}" must hold times like those of "{time.name}", none later. Correct --cutoff.'
            )
    else:
        cutoff = replace(time, values=time.values - measure(table, settings.horizon or "") * DAY)
    series = _entity_codes(table, settings)
    # With one row to each cutoff, the rows lie as far apart as the cutoffs do.
    is_single = not pd.DataFrame({"series": series, "cutoff": cutoff.values}).duplicated().any()
    counted = Steps.of(time, series, cutoff if is_single else None, settings.step).between(cutoff, time)
    # Libraries forecast the next rows, whatever their dates. That shows as equal windows on which no calendar agrees.
    windows = pd.Series(time.values).groupby([series, cutoff.values])
    rank, sizes = windows.rank(method="dense"), windows.nunique()
    is_uneven = np.mean(counted != pd.Series(counted).groupby(rank).transform("median")) > UNEVEN
    return (
        np.asarray(rank, np.float64)
        if is_uneven and np.mean(sizes == sizes.max()) >= 1 - UNEVEN * 5 and sizes.max() > 1
        else counted
    )


def _smallest_gap(table: Table, settings: Resolved) -> float | None:
    names = [table.find(name or "") for name in (settings.time, *settings.entity)]
    if not all(names):
        return None
    found = gaps_within(
        timeline(table, names[0] or "").local,
        _entity_codes(table, replace(settings, entity=tuple(filter(None, names[1:])))),
    )
    return float(found.min()) if len(found) else None


def _entity_codes(table: Table, settings: Resolved) -> Ints:
    return (
        labels.crossed([as_labels(table, name) for name in settings.entity]).codes
        if settings.entity
        else np.zeros(table.length, np.intp)
    )


def _tells_forecasts_apart(table: Table, name: str, keys: list[str]) -> bool:
    if (values := numbers_if_any(table, name)) is None or not is_whole(values) or not (values >= 0).all():
        return False
    rows = pd.DataFrame({key: table.coded(key)[0] for key in keys})
    return bool(rows.duplicated().any() and not rows.assign(**{name: values}).duplicated().any())


def with_cutoffs(rows: Rows, cutoff: Timeline | None, histories: list[History]) -> Rows:
    """Each row's origin, and its series' actual at exactly that step. An older one would flatter the model."""
    if rows.horizon is None or rows.time is None or not rows.time.dated:
        return rows
    known = [(one.entity, one.time, one.actual) for one in histories if one.time is not None]
    parts = {name: np.concatenate([getattr(time, name) for _, time, _ in known]) for name in ("values", "local")}
    every = Timeline("", parts["values"], rows.time.is_calendar, parts["local"] - parts["values"])
    entity, actual = (np.concatenate([one[at] for one in known]) for at in (0, 2))
    steps = Steps.of(every, entity)
    ahead = rows.horizon if cutoff is None else steps.between(cutoff, rows.time)
    origin, is_known = steps.position(rows.time) - ahead, (entity >= 0) & ~np.isnan(every.values)

    def looked_up(times: Floats, wanted: Floats) -> Floats:
        past = pd.Series(actual[is_known], pd.MultiIndex.from_arrays([entity[is_known], times[is_known]]))
        return (
            past[~past.index.duplicated()].reindex(pd.MultiIndex.from_arrays([rows.entities.codes, wanted])).to_numpy()
        )

    # A cutoff may fall between two steps, as Prophet's do.
    found = np.where(np.maximum(ahead, 1) == rows.horizon, looked_up(steps.position(every), origin), np.nan)
    if cutoff is not None:
        exact = looked_up(every.values, origin := cutoff.values)
        found = exact if np.isin(origin, every.values).mean() > 0.5 else np.where(np.isnan(exact), found, exact)
    actuals = len(pd.unique(rows.time.step * len(rows.entities.labels) + rows.entities.codes))
    return replace(
        rows,
        origin=labels.from_numbers(origin) if rows.horizon.max() > 1 else None,
        at_cutoff=np.where(np.arange(len(rows)) < rows.time.dated, found, np.nan),
        forecasts_per_actual=len(rows) / actuals,
    )
