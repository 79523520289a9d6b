"""Finding the columns: the ones that the user named, and the ones that have a usual name or content."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow.compute as pc

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError, NoColumnError
from regdiag.inputs.arrow import CellError, counted_times
from regdiag.inputs.columns import numbers_if_any, segment_parts
from regdiag.inputs.guessing import Guess
from regdiag.inputs.names import USUAL
from regdiag.inputs.quantiles import with_quantiles
from regdiag.inputs.table import Table, simplified
from regdiag.settings import COLUMN_ROLES, flag
from regdiag.stats.numeric import is_whole
from regdiag.units import seconds_in

HORIZON = "horizon"
# A numbered month, week or day comes round again, so it orders rows only if it never repeats.
CYCLE_LENGTHS = {"month": 12, "week": 53, "day": 31}


def resolve_columns(table: Table, settings: Resolved) -> Resolved:
    """The settings with every column spelled as in the table, and the actual and the prediction found."""
    settings = with_actual(table, spelled_as_in(table, settings))
    free = free_columns(table, settings)
    candidates = [] if settings.predicted else _predictions(table, settings)
    settings = with_quantiles(
        table,
        replace(settings, predicted=candidates[0]) if len(candidates) == 1 and not settings.quantile else settings,
        free,
        bool(candidates),
    )
    if not settings.predicted and len(candidates) != 1:
        raise _unfound(table, free, {"predicted": candidates})
    settings = replace(settings, predicted=settings.predicted or candidates[0])
    for rival in {*settings.rivals} & {settings.actual, settings.predicted}:
        raise InputError(f'--baseline names "{rival}", which is being scored. Name the earlier predictions.')
    if settings.actual == settings.predicted:
        raise InputError(f'"{settings.actual}" is named as both the actual and the prediction. Change --predicted.')
    return replace(settings, unit=_unit(table, settings))


def spelled_as_in(table: Table, settings: Resolved) -> Resolved:
    """With the columns that the user named, and those that key a panel or a backtest."""
    table.check_headers(settings.ignore)
    found: Any = {role: table.require(typed, flag(role)) for role in COLUMN_ROLES if (typed := getattr(settings, role))}
    lists = {role: typed for role in ("entity", "features", "ignore") if (typed := getattr(settings, role))}
    found |= {role: tuple(dict.fromkeys(_required(table, name, flag(role)) for name in lists[role])) for role in lists}

    def spelled(segment: str) -> str:
        return segment if segment == HORIZON else ":".join(segment_parts(table, segment))

    segments = settings.segments and tuple(dict.fromkeys(map(spelled, settings.segments)))
    where = {_required(table, name, "--where"): wanted for name, wanted in settings.where.items()}
    gates = tuple(gate.model_copy(update={"each": gate.each and spelled(gate.each)}) for gate in settings.gates)
    return _with_series_keys(table, replace(settings, **found, segments=segments, where=where, gates=gates))


def _required(table: Table, typed: str, flag: str) -> str:
    """A backtest gets its horizon later, from the cutoff."""
    return table.find(typed) or (typed if typed == HORIZON else table.require(typed, flag))


def _with_series_keys(table: Table, settings: Resolved) -> Resolved:
    free = [name for name in free_columns(table, settings) if name not in (settings.features or ())]
    if (
        "entity" not in settings.asked.model_fields_set
        and not settings.entity
        and (name := table.find("unique_id")) in free
    ):
        settings = (
            replace(settings, entity=(name,))
            if name and table.length > len(np.unique(table.coded(name)[0]))
            else settings
        )
    if settings.cutoff is not None or settings.time == "":
        return settings
    for cutoff in (
        name for name in free if simplified(name) in USUAL["cutoff"] and table.kind(name) in ("dates", "numbers")
    ):
        others = replace(settings, cutoff=cutoff)
        times = [settings.time] if settings.time else time_candidates(table, others)
        if len(later := [name for name in times if _is_later(table, name, cutoff)]) == 1:
            return replace(others, time=later[0])
    return settings


def _is_later(table: Table, name: str, cutoff: str) -> bool:
    if table.kind(name) != table.kind(cutoff):
        return False
    try:
        times, cutoffs = (
            table.times(one).values if table.kind(one) == "dates" else table.numbers(one) for one in (name, cutoff)
        )
    except CellError:  # Reading it as the cutoff names the cell.
        return simplified(cutoff) == "cutoff"
    return bool(
        np.count_nonzero(times > cutoffs) > 20 * np.count_nonzero(times < cutoffs) + np.count_nonzero(times == cutoffs)
    )


def guess(table: Table, settings: Resolved) -> Guess:
    free = [name for name in free_columns(table, settings) if name not in (settings.features or ())]
    return Guess(table, free, is_backtest=bool(settings.cutoff or settings.horizon))


def with_actual(table: Table, settings: Resolved) -> Resolved:
    """If it cannot be found, the message also asks for a prediction that is in doubt."""
    if settings.actual:
        return settings
    found = guess(table, settings)
    predictions = (
        [name for name in settings.forecasts if name]
        if settings.predicted
        else found.usual("predicted") or found.predictions(None)
    )
    if len(actuals := found.actuals(predictions)) == 1:
        return replace(settings, actual=actuals[0])
    is_clear = settings.predicted or len(predictions) == 1
    raise _unfound(table, list(found.free), {"actual": actuals} | ({} if is_clear else {"predicted": predictions}))


def _predictions(table: Table, settings: Resolved) -> list[str]:
    """One column with a usual name wins over any with longer names, such as y_pred_old."""
    found = guess(table, settings)
    return found.usual("predicted") or found.predictions(settings.actual)


def _unfound(table: Table, free: list[str], candidates: dict[str, list[str]]) -> NoColumnError:
    facts = []
    for role, found in candidates.items():
        what, example = {"actual": ("actual", "y_true"), "predicted": ("prediction", "y_pred")}[role]
        listed = words.listing((f'"{words.shorten(name, 40)}"' for name in found), most=12)
        if found:
            facts.append(f"In {table.source}, {listed} could each be the {what}.")
        else:
            facts.append(f'{table.source} has no column for the {what}, such as "{example}".')
    lacking = [role for role, found in candidates.items() if not found]
    alike = [name for name in free for role in lacking if get_close_matches(simplified(name), USUAL[role], cutoff=0.7)]
    if lacking and table.names:
        facts.append(
            f'Did you mean "{alike[0]}"?' if alike and not lacking[1:] else f"Its columns are {table.listed()}."
        )
    facts += ["If that should be several, check --sep and --encoding."] if len(table.names) == 1 else []
    flags = words.listing(map(flag, candidates))
    way_out = (
        f"Name them with {flags}"
        if len(candidates) > 1
        else f"Name it with {flags}"
        if lacking
        else f"Say which with {flags}"
    )
    return NoColumnError(
        " ".join(facts), way_out + (", or rank them all with regdiag compare." if candidates.get("predicted") else ".")
    )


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
    """By its header alone, in a table that holds only one of the two."""
    found = Guess(table, free)
    if len(names := found.actuals(()) if role == "actual" else found.usual(role) or found.predictions(None)) != 1:
        raise _unfound(table, free, {role: names})
    return names[0]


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
