"""Finding the columns: the ones that the user named, and the ones that have a usual name or content."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow.compute as pc

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError, NoColumnError
from regdiag.inputs.arrow import counted_times
from regdiag.inputs.columns import numbers_if_any, segment_parts
from regdiag.inputs.names import USUAL
from regdiag.inputs.quantiles import with_quantiles
from regdiag.inputs.table import Table, simplified
from regdiag.settings import COLUMN_ROLES, flag
from regdiag.stats.numeric import is_whole
from regdiag.units import seconds_in

# A numbered month, week or day comes round again, so it orders rows only if it never repeats.
CYCLE_LENGTHS = {"month": 12, "week": 53, "day": 31}


def resolve_columns(table: Table, settings: Resolved) -> Resolved:
    """The settings with every column spelled as in the table, and the actual and the prediction found."""
    table.check_headers(settings.ignore)
    found: Any = {role: table.require(typed, flag(role)) for role in COLUMN_ROLES if (typed := getattr(settings, role))}
    lists = {role: typed for role in ("entity", "features", "ignore") if (typed := getattr(settings, role))}
    found |= {role: tuple(dict.fromkeys(table.require(name, flag(role)) for name in lists[role])) for role in lists}

    def spelled(segment: str) -> str:
        return ":".join(segment_parts(table, segment))

    segments = settings.segments and tuple(dict.fromkeys(map(spelled, settings.segments)))
    where = {table.require(name, "--where"): wanted for name, wanted in settings.where.items()}
    gates = tuple(gate.model_copy(update={"each": gate.each and spelled(gate.each)}) for gate in settings.gates)
    settings = replace(settings, **found, segments=segments, where=where, gates=gates)
    settings = replace(settings, actual=settings.actual or usual_column(table, "actual", free_columns(table, settings)))
    free = free_columns(table, settings)
    settings = with_quantiles(table, settings, free, any(simplified(name) in USUAL["predicted"] for name in free))
    predicted = settings.predicted or usual_column(table, "predicted", free_columns(table, settings))
    settings = replace(settings, predicted=predicted)
    for rival in {*settings.rivals} & {settings.actual, settings.predicted}:
        raise InputError(f'--baseline names "{rival}", which is being scored. Name the earlier predictions.')
    if settings.actual == settings.predicted:
        raise InputError(f'"{settings.actual}" is named as both the actual and the prediction. Change --predicted.')
    return replace(settings, unit=_unit(table, settings))


def _unit(table: Table, settings: Resolved) -> str | None:
    """Durations are scored in the stated unit. With none they are days, unless a bare number would rest on that."""
    durations, asked = [name for name in settings.targets if table.holds_durations(name)], settings.asked
    if not durations or seconds_in(settings.unit):
        return settings.unit
    has_limits = asked.gates or asked.tolerances or asked.bounds or asked.huber_delta
    if settings.unit or has_limits or durations != settings.targets:
        way_out = "Say in which unit to score them: --unit ms, s, min, h, days or weeks."
        raise InputError(f'Column "{durations[0]}" holds durations. {way_out}')
    return "days"


def role_columns(settings: Resolved) -> set[str]:
    """The columns that have a job of their own, and so are not features."""
    roles = {getattr(settings, role) for role in COLUMN_ROLES if role not in ("horizon", "exposure")}
    return {name for name in (*roles, *settings.targets) if name}


def named_columns(table: Table, settings: Resolved) -> frozenset[str]:
    in_segments = (name for segment in settings.named_segments for name in segment_parts(table, segment))
    return frozenset([*(settings.features or ()), *in_segments])


def free_columns(table: Table, settings: Resolved) -> list[str]:
    taken = {*role_columns(settings), *settings.entity, *settings.ignore, settings.horizon, settings.exposure}
    return [name for name in table.names if name not in taken]


def usual_column(table: Table, role: str, free: list[str]) -> str:
    found = [name for name in free if simplified(name) in USUAL[role]]
    what, example = {"actual": ("actual", "y_true"), "predicted": ("prediction", "y_pred")}[role]
    if len(found) == 1:
        return found[0]
    if found:
        listed = words.listing(f'"{name}"' for name in found)
        raise NoColumnError(f"In {table.source}, {listed} could each be the {what}.", f"Say which with {flag(role)}.")
    alike = [name for name in free if get_close_matches(simplified(name), USUAL[role], cutoff=0.7)]
    hint = f' Did you mean "{alike[0]}"?' if alike else f" Its columns are {table.listed()}." if table.names else ""
    if len(table.names) == 1:
        hint += " If that should be several, check --sep and --encoding."
    fact = f'{table.source} has no column for the {what}, such as "{example}".{hint}'
    raise NoColumnError(fact, f"Name it with {flag(role)}.")


def time_candidates(table: Table, settings: Resolved) -> list[str]:
    """The only column of dates, else those with a usual name. One candidate is the time column."""
    free = free_columns(table, settings)
    dates = [name for name in free if table.kind(name) == "dates"]
    # One date in every row, such as when the file was scored, orders nothing.
    dates = [name for name in dates if table.length == 1 or len(set(pc.min_max(table.raw(name)).values())) > 1]
    if len(dates) == 1:
        return dates
    usual = [name for name in dates or free if simplified(name) in USUAL["time"]]
    return (usual or dates) if dates else [name for name in usual if _holds_steps(table, name)]


def _holds_steps(table: Table, name: str) -> bool:
    values = numbers_if_any(table, name)
    if values is None or not len(known := np.unique(values[~np.isnan(values)])) > 1:
        return False
    if counted_times(name, known):
        return True
    repeats = len(known) < len(values)
    if repeats and known[-1] <= CYCLE_LENGTHS.get(simplified(name), -np.inf):
        return False
    # A "time" in fractions is more often a duration than a clock, unless it is evenly spaced.
    return is_whole(values) or bool(np.allclose(np.diff(known), known[1] - known[0], rtol=0.05, atol=0))
