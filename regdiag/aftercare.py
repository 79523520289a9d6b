"""A saved report put to work on new rows: its corrections applied, and its hypotheses tried."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from regdiag import words
from regdiag.causes import thresholds
from regdiag.causes.corrections import corrected
from regdiag.causes.residual_state import Errors
from regdiag.causes.search import find_causes
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.data.timeline import Timeline
from regdiag.errors import InputError
from regdiag.forecasts import forecast_of
from regdiag.inputs.backtests import with_horizon
from regdiag.inputs.prepare import prepare
from regdiag.inputs.table import Table
from regdiag.inputs.unscored import read_unscored
from regdiag.record.schema import Hypothesis, Record
from regdiag.record.verification import Outcome, Verification, Verified
from regdiag.review.comparison import identity
from regdiag.settings import Settings, make_settings
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, fraction

# What the rows mean. The new ones must be read in the same way.
INHERITED = "weight exposure family power quantile unit confidential".split()
# These columns are used if the new rows have them.
IF_PRESENT = "actual predicted time cutoff horizon id entity features segments ignore where quantile_columns".split()
# Of the effect that was found: with more it has held, and with surely less it has gone.
HELD, GONE = 0.7, 0.5
BLOCKS = 20
CORRECTED_KINDS = """
    wrong_scale bias miscalibration missed_feature interaction segment_bias level_shift drift seasonality special_days
""".split()
ENDS_THE_SEARCH = "wrong_scale", "misaligned_rows", "time_lag"


def settings_for(record: Record, table: Table, given: Mapping[str, Any]) -> Settings:
    """The report's own, under those given."""
    saved: dict[str, Any] = {name: record.settings.get(name) for name in INHERITED}
    for name in IF_PRESENT:
        value: Any = record.settings.get(name)
        if isinstance(value, str):
            saved[name] = value if table.find(value) else None
        elif isinstance(value, list):
            saved[name] = [one for one in value if all(map(table.find, [one] if table.find(one) else one.split(":")))]
        elif name == "where":
            saved[name] = (
                {} if record.is_confidential else {key: one for key, one in (value or {}).items() if table.find(key)}
            )
        elif value and all(map(table.find, value.values())):
            saved[name] = value
    saved["time"] = saved.get("time") or ("" if not record.settings.get("time") else None)
    return make_settings(saved | {name: value for name, value in given.items() if value is not None})


def unapplied(record: Record) -> list[str]:
    """The titles of the priced fixes that the report could not keep."""
    return [one.title for one in record.hypotheses if one.share and not one.correction and one.kind in CORRECTED_KINDS]


def corrected_predictions(record: Record, table: Table, asked: Settings) -> Floats:
    *_, (last, exposures) = _stages(record, table, asked)
    return last * exposures


def _stages(record: Record, table: Table, asked: Settings) -> Iterator[tuple[Floats, Floats]]:
    """The rates as given and after each correction, with the exposures."""
    corrections = [one.correction for one in record.hypotheses if one.correction]
    factors = [factor for correction in corrections for term in correction.terms for factor in term.factors]
    settings = replace(Resolved.of(asked, "", ()), time=asked.time or str(record.settings.get("time")))
    is_calendar = bool(record.data.period and re.match(r"\d{4}-\d\d", record.data.period[0]))
    if (horizon := record.settings.get("horizon")) and any(one.column == horizon for one in factors):
        table = with_horizon(table, replace(settings, cutoff=settings.cutoff or "", step=record.data.step))[0]
    rows = read_unscored(table, settings, factors, is_calendar=is_calendar)
    if rows.time and any(factor.column is None and factor.of not in ("prediction", "time") for factor in factors):
        _check_zone(rows.time, record.data.utc_offsets)
    yield (so_far := rows.predicted), rows.exposures
    for correction in corrections:
        yield (so_far := corrected(rows, correction, so_far)), rows.exposures


def _check_zone(time: Timeline, saved: tuple[float, ...] | None) -> None:
    """Hours and days follow the clock on the wall. Summer time moves that by an hour, and UTC has none."""
    if not saved or time.utc_offset is None or not len(new := np.unique(time.utc_offset[~np.isnan(time.values)])):
        return
    if (apart := np.abs(new[:, None] - saved).min()) > 3600 or (apart and not new.any()):
        zones = (f"UTC{one / 3600:+g}" for one in (new[0], saved[0]))
        raise InputError(
            f'Column "{time.name}" is in {next(zones)}, and was in {next(zones)} in the report. Convert it.'
        )


def verify(record: Record, table: Table, asked: Settings) -> Verification:
    test_set = prepare(table, replace(Resolved.of(asked, record.model.name, ()), step=record.data.step))
    forecast = forecast_of(test_set, test_set.settings.predicted, {})
    rows, asked = forecast.rows, asked.model_copy(update={"predicted": test_set.settings.predicted})
    stages = (predicted[rows.row_number - 1] for predicted, _ in _stages(record, table, asked))
    first = now = Errors.of(rows).worked_on(rows.claim.working, next(stages))
    again = find_causes(rows).hypotheses if any(one.correction is None for one in record.hypotheses) else ()
    results = []
    for found in record.hypotheses:
        if found.correction is None:
            results.append(_sought_again(found, again, is_enough=len(rows) >= record.data.rows / 2))
        else:
            results.append(_tried(found, now, now := first.worked_on(rows.claim.working, next(stages)), first.loss))
    dropped = test_set.missing_actuals + forecast.missing_predictions
    scores = (
        float(rows.loss.score(np.average(rows.losses(one.predictions), weights=rows.weight))) for one in (first, now)
    )
    return Verification(
        rows=len(rows), rows_dropped=dropped, before=next(scores), after=next(scores), hypotheses=tuple(results)
    )


def _result(found: Hypothesis, **outcome: Any) -> Verified:
    return Verified(kind=found.kind, title=found.title, promised=found.share, **outcome)


def _tried(found: Hypothesis, before: Errors, after: Errors, whole: float) -> Verified:
    rows = before.rows
    loss = rows.claim.working
    change = (
        (after.predictions - before.predictions)
        / (loss.shifted(before.predictions, np.full(len(rows), 0.5)) - before.predictions)
        / 2
    )
    # A centred correction moves all rows a little, also if none lies in its place.
    is_absent = (
        bool(found.columns)
        and not np.ptp(change) > 1e-6 * np.abs(change).max()
        and found.kind not in ("drift", "level_shift")
    )
    if is_absent or np.count_nonzero(change) < max(rows.smallest_group, thresholds.FEWEST_IN_GROUP):
        return _result(found, delivered=None, verdict="unknown", why="too few of these rows lie in its place")
    gains = before.losses - after.losses
    delivered, margin = fraction(gains.sum(), whole), fraction(_margin(gains, rows), whole)
    # How much of the correction these rows call for: 1 as promised, and 0 if the effect has gone.
    multiple = before.fit(change)[0]
    doubt = fraction(
        _margin(before.weight * change * (before.residual - multiple * change), rows), before.weight @ change**2
    )
    verdict: Outcome = "gone" if multiple + doubt < GONE and multiple - doubt < GONE / 5 else "unknown"
    if verdict == "unknown" and multiple > doubt:
        verdict = "held" if multiple >= HELD and delivered + margin >= GONE * (found.share or 0) else "weaker"
    why = f"the effect is {words.number(multiple, 2)} ± {words.number(doubt, 1)} times what it was"
    return _result(
        found, delivered=delivered, low=delivered - margin, high=delivered + margin, verdict=verdict, why=why
    )


def _margin(parts: Floats, rows: Predictions) -> float:
    """Half the 95% interval of a sum. Neighbours in time, and the rows of a series, may move together."""
    parts, groups = parts - parts.mean(), [np.arange(len(rows))]
    groups += [groups[0] * BLOCKS // len(rows)] if rows.time else []
    groups += [rows.entity.codes] if rows.entity and len(rows.entity.labels) >= BLOCKS else []
    return 1.96 * max(float(np.linalg.norm(sums(codes, parts))) for codes in groups)


def _sought_again(found: Hypothesis, again: tuple[Hypothesis, ...], *, is_enough: bool) -> Verified:
    if same := next((one for one in again if identity(one) == identity(found)), None):
        is_weaker = same.share is not None and same.share < GONE * (found.share or 0)
        return _result(
            found, delivered=same.share, verdict="weaker" if is_weaker else "held", why="the search finds it again"
        )
    if again and again[0].kind in ENDS_THE_SEARCH:
        return _result(found, delivered=None, verdict="unknown", why="a broken pipeline hides it in these rows")
    why = "the search does not find it" + ("" if is_enough else ", but has far fewer rows")
    return _result(found, delivered=None, verdict="gone" if is_enough else "unknown", why=why)
