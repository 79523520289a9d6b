"""A new version against its baseline: what moved, what the average hides, and which one wins."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from regdiag import words
from regdiag.catalog import CHECKS, OWN_SIGN, kind_of, value_of
from regdiag.record.schema import Change, Comparison, Hypothesis, Record
from regdiag.review.changes import level_changes, metric_changes
from regdiag.review.scorecard import scorecard

NAMED_LEVELS = 3
# A bias below this share of the RMSE is under 1% of the squared error.
NOTICEABLE_BIAS = 0.1


@dataclass(frozen=True)
class Pairing:
    """How many rows the two versions share, or None if they cannot be paired; and the same in words."""

    matched: int | None
    basis: str


def pairing_of(old: Record, new: Record) -> Pairing:
    if old.data.test_fingerprint == new.data.test_fingerprint:
        return Pairing(new.data.rows, f"Both versions were scored on the same {words.count(new.data.rows, 'row')}.")
    return Pairing(
        None,
        f"The test sets differ ({old.data.rows:,} rows then, {new.data.rows:,} now), "
        "so a change may come from the data and not from the model.",
    )


def baseline_name(old: Record, new: Record) -> str:
    return old.model.version if old.model.name == new.model.name else f"{old.model.name} {old.model.version}"


def compare(old: Record, new: Record, pairing: Pairing, name: str, weights: Mapping[str, float]) -> Comparison:
    paired = pairing.matched is not None
    metrics, segments = metric_changes(old, new, paired=paired), level_changes(old, new, paired=paired)
    before, after = ({_identity(found): found for found in record.hypotheses} for record in (old, new))
    symptoms = {symptom for found in new.hypotheses for symptom in found.symptoms}
    # A cause that is now listed as the symptom of another has not gone.
    after = {key: found for key, found in before.items() if OWN_SIGN.get(found.kind) in symptoms} | after
    gone = (_title_if_cleared(found, old, new) for key, found in before.items() if key not in after)
    return Comparison(
        baseline=name,
        paired=paired,
        matched_rows=pairing.matched,
        basis=pairing.basis,
        headline=_headline(metrics["rmse"], name, new.unit),
        caveats=(*_hidden_in_levels(metrics["rmse"], segments), *_hidden_in_metrics(metrics, old, new)),
        metrics=metrics,
        segments=segments,
        checks={
            key: (old.checks[key].verdict, check.verdict)
            for key, check in new.checks.items()
            if key in old.checks and old.checks[key].verdict != check.verdict
        },
        hypotheses={
            "new": tuple(found.title for key, found in after.items() if key not in before),
            "gone": tuple(gone),
            "still": tuple(
                found.title if found in new.hypotheses else words.sentence(OWN_SIGN[found.kind])
                for key, found in after.items()
                if key in before
            ),
        },
        scorecard=scorecard(metrics, weights, name) if weights else None,
    )


def _title_if_cleared(found: Hypothesis, old: Record, new: Record) -> str:
    """The baseline's own words may name rows or levels that this report must not show."""
    columns = new.data.columns
    shown = {*(columns["features"] or ()), *(columns["segments"] or ()), columns["time"]} - new.data.withheld.keys()
    is_stricter = new.settings.get("confidential") and not old.settings.get("confidential")
    if shown.issuperset(found.columns) and not is_stricter:
        return found.title
    return f"{found.kind.replace('_', ' ').capitalize()} {words.listing(found.columns)}".strip()


def _identity(found: Hypothesis) -> tuple[object, ...]:
    """Thresholds and dates move a little from version to version; a level or a cycle does not."""
    is_placed = found.kind in ("segment_bias", "segment_noise", "seasonality") and len(found.columns) < 2
    return found.kind, frozenset(found.columns), found.where.split(",")[0] if is_placed else ""


def _moved(change: Change) -> str:
    assert change.old is not None and change.new is not None
    return ("fell" if change.new < change.old else "rose") + (
        f" {words.percent(abs(change.new / change.old - 1))}" if change.old else ""
    )


def _from_to(key: str, change: Change, unit: str | None) -> str:
    return f"from {value_of(key, change.old or 0, None)} to {value_of(key, change.new or 0, unit)}"


def _headline(rmse: Change, name: str, unit: str | None) -> str:
    name = f"version {name}" if re.fullmatch(r"[\d.]+", name) else name
    if rmse.verdict == "not_comparable":
        return f"Against {name}, RMSE went {_from_to('rmse', rmse, unit)}, but {rmse.why}."
    if rmse.verdict == "same":
        return f"No clear change from {name}: RMSE went {_from_to('rmse', rmse, unit)}, which is within noise."
    return f"{rmse.verdict.capitalize()} than {name}: RMSE {_moved(rmse)}, {_from_to('rmse', rmse, unit)}."


def _hidden_in_levels(rmse: Change, segments: Mapping[str, Mapping[str, Change]]) -> Iterator[str]:
    worse = sorted(
        (-(change.new or 0) / change.old if change.old else -float("inf"), f"{name} = {words.shorten(label, 40)}")
        for name, levels in segments.items()
        for label, change in levels.items()
        if change.verdict == "worse"
    )
    places = [
        f"{place} is {words.percent(-ratio - 1) + ' ' if ratio > -1e6 else ''}worse"
        for ratio, place in worse[:NAMED_LEVELS]
    ]
    if len(worse) > NAMED_LEVELS:
        places.append(f"{words.count(len(worse) - NAMED_LEVELS, 'more level is', 'more levels are')} worse too")
    if places:
        opening = {"better": f"RMSE {_moved(rmse)}, but", "same": "RMSE held overall, but"}.get(
            rmse.verdict, "Hit hardest:"
        )
        yield f"{opening} {words.listing(places)}."


def _hidden_in_metrics(metrics: Mapping[str, Change], old: Record, new: Record) -> Iterator[str]:
    rmse, mae, bias, unit = metrics["rmse"], metrics["mae"], metrics["bias"], new.unit
    if old.unit and unit and old.unit != unit:
        yield f"The unit changed from {old.unit} to {unit}, so figures in it may not be comparable."
    if metrics["missing_predictions"].verdict == "worse":
        yield (
            f"Missing predictions rose {_from_to('missing_predictions', metrics['missing_predictions'], None)}; those"
            " rows are not scored."
        )
    if {rmse.verdict, mae.verdict} == {"better", "worse"}:
        why = ", as it does for any low forecast when many actuals are zero" * (
            new.data.many_zeros and mae.verdict == "better"
        )
        yield f"MAE disagrees with RMSE: it {_moved(mae)}, {_from_to('mae', mae, unit)}{why}."
    severity = {"pass": 0, "warn": 1, "fail": 2}
    if worse := [
        f"{CHECKS[key].lower()} now {check.verdict}s"
        for key, check in new.checks.items()
        if key in old.checks and severity.get(check.verdict, 0) > severity.get(old.checks[key].verdict, 2)
    ]:
        yield f"Of the checks, {words.listing(worse)}."
    tail = metrics.get("abs_error_p90")
    if (
        tail
        and tail.old is not None
        and tail.new is not None
        and "better" in (rmse.verdict, mae.verdict)
        and tail.new >= tail.old > 0
    ):
        yield (
            f"The mean error improved and the {kind_of('abs_error_p90').label} did not: it went"
            f" {_from_to('abs_error_p90', tail, unit)}."
        )
    interval = new.metrics["bias"]
    is_real = (interval.low or 0) * (interval.high or 0) > 0
    if bias.new and is_real and abs(bias.new) > NOTICEABLE_BIAS * (rmse.new or 0) and bias.verdict != "better":
        yield (
            f"The bias did not improve: it went {_from_to('bias', bias, unit)}"
            f"{', which is worse' * (bias.verdict == 'worse')}. Predictions run {words.direction(bias.new)}."
        )
