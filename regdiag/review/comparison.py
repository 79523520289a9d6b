"""A new version against its baseline: what moved, what the average hides, and which one wins."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from regdiag import words
from regdiag.privacy.redaction import as_baseline
from regdiag.record.schema import OWN_SIGN, SYMPTOMS, Change, Comparison, Hypothesis, Metric, Record, Slice
from regdiag.review.changes import deciding_metric, level_changes, metric_changes, old_and_new
from regdiag.review.scorecard import scorecard

NAMED_LEVELS = 3
# A bias below this share of the RMSE is under 1% of the squared error.
NOTICEABLE_BIAS = 0.1


@dataclass(frozen=True)
class Pairing:
    """How many rows the two versions are paired on, or what keeps them from being paired; and the same in words."""

    basis: str
    matched: int | None = None
    unpaired_by: Literal["test_set", "order", "format"] | None = None


def pairing_of(old: Record, new: Record) -> Pairing:
    sizes, rows = f"{old.data.rows:,} rows then, {new.data.rows:,} now", words.count(new.data.rows, "row")
    if (old.data.pairing is None) != (new.data.pairing is None):
        why = "as one was saved in format 1, which knew its rows in another way. Score it again to pair them."
        return Pairing(f"The versions ({sizes}) are compared unpaired, {why}", unpaired_by="format")
    if old.data.test_fingerprint != new.data.test_fingerprint:
        basis = f"The test sets differ ({sizes}), so a change may come from the data and not from the model."
        return Pairing(basis, unpaired_by="test_set")
    if old.data.pairing != new.data.pairing:
        basis = f"Both versions were scored on the same {rows}, in another order. Name an --id to pair them."
        return Pairing(basis, unpaired_by="order")
    return Pairing(f"Both versions were scored on the same {rows}.", new.data.rows)


def baseline_name(old: Record, new: Record) -> str:
    return old.model.version if old.model.name == new.model.name else f"{old.model.name} {old.model.version}"


def compare(
    old: Record,
    new: Record,
    pairing: Pairing,
    name: str,
    weights: Mapping[str, float],
    slices: tuple[Slice, ...] | None = None,
) -> Comparison:
    old, paired = as_baseline(old, new), pairing.matched is not None
    metrics, segments = metric_changes(old, new, paired=paired), level_changes(old, new, paired=paired)
    leading = deciding_metric(new, metrics)
    before, after = ({identity(found): found for found in record.hypotheses} for record in (old, new))
    signs = {sign for found in new.hypotheses for sign in found.signs}
    # A cause that is now listed as the symptom of another has not gone.
    after = {key: found for key, found in before.items() if OWN_SIGN.get(found.kind) in signs} | after
    gone = (found.title for key, found in before.items() if key not in after)
    in_levels = _hidden_in_levels(metrics[leading], new.metrics[leading].label, segments)
    verdicts = {key: (old.checks[key].verdict, one.verdict) for key, one in new.checks.items() if key in old.checks}
    fresh = tuple(found.title for key, found in after.items() if key not in before)
    lasting = (found for key, found in after.items() if key in before)
    still = (one.title if one in new.hypotheses else words.sentence(SYMPTOMS[OWN_SIGN[one.kind]]) for one in lasting)
    return Comparison(
        baseline=name,
        paired=paired,
        unpaired_by=pairing.unpaired_by,
        matched_rows=pairing.matched,
        basis=pairing.basis,
        headline=_headline(metrics[leading], new.metrics[leading], name),
        caveats=(*in_levels, *_hidden_in_slices(slices or (), new), *_hidden_in_metrics(metrics, old, new)),
        metrics=metrics,
        segments=segments,
        slices=slices,
        checks={key: (then, now) for key, (then, now) in verdicts.items() if then != now},
        hypotheses={"new": fresh, "gone": tuple(gone), "still": tuple(still)},
        scorecard=scorecard(metrics, weights, old.metrics | new.metrics, name) if weights else None,
    )


def identity(found: Hypothesis) -> tuple[object, ...]:
    """Thresholds and dates move a little from version to version; a level or a cycle does not."""
    is_placed = found.kind in ("segment_bias", "segment_noise", "seasonality") and len(found.columns) < 2
    place = [(condition.column, condition.levels[:1]) for condition in found.conditions if is_placed]
    return found.kind, frozenset(found.columns), *place


def _moved(change: Change) -> str:
    assert change.old is not None and change.new is not None
    size = f" {words.percent(abs((change.new - change.old) / change.old))}" if change.old else ""
    return ("fell" if change.new < change.old else "rose") + size


def _from_to(metric: Metric, change: Change) -> str:
    return f"from {metric.digits(change.old or 0)} to {metric.amount(change.new or 0)}"


def _headline(change: Change, metric: Metric, name: str) -> str:
    name, span = f"version {name}" if re.fullmatch(r"[\d.]+", name) else name, _from_to(metric, change)
    if change.verdict == "not_comparable":
        return f"Against {name}, {metric.label} went {span}, but {change.why}."
    if change.verdict == "same":
        return f"No clear change from {name}: {metric.label} went {span}, which is within noise."
    return f"{change.verdict.capitalize()} than {name}: {metric.label} {_moved(change)}, {span}."


def _hidden_in_levels(overall: Change, metric: str, segments: Mapping[str, Mapping[str, Change]]) -> Iterator[str]:
    worse = sorted(
        (-(change.new or 0) / change.old if change.old else -float("inf"), f"{name} = {words.shorten(label, 40)}")
        for name, levels in segments.items()
        for label, change in levels.items()
        if change.verdict == "worse"
    )
    extents = {place: f"{words.percent(-ratio - 1)} " if ratio > -1e6 else "" for ratio, place in worse[:NAMED_LEVELS]}
    places = [f"{place} is {extent}worse" for place, extent in extents.items()]
    if len(worse) > NAMED_LEVELS:
        places.append(f"{words.count(len(worse) - NAMED_LEVELS, 'more level is', 'more levels are')} worse too")
    if places:
        openings = {"better": f"{metric} {_moved(overall)}, but", "same": f"{metric} held overall, but"}
        opening = openings.get(overall.verdict, "Hit hardest:")
        yield f"{opening} {words.listing(places)}."


def _hidden_in_slices(slices: Sequence[Slice], new: Record) -> Iterator[str]:
    """A single level of a segment is named among those."""
    unnamed = (one for one in slices if one.conditions[1:] or one.conditions[0].column not in new.segments)
    if (worst := next(unnamed, None)) and worst.old is not None:
        span = f"from {new.leading.digits(worst.old)} to {new.leading.amount(worst.score)}"
        place = f"{words.shorten(worst.where, 120)} ({words.count(worst.rows, 'row')})"
        yield f"For {place}, {new.leading.label} rose {span}."


def _hidden_in_metrics(changes: Mapping[str, Change], old: Record, new: Record) -> Iterator[str]:
    def span(key: str) -> str:
        return _from_to(new.metrics[key], changes[key])

    leading, mae, bias = changes[key := deciding_metric(new, changes)], changes["mae"], changes["bias"]
    if key != new.loss.metric:
        why = changes[new.loss.metric].why
        yield f"{new.leading.label} cannot be compared, as {why}, so {new.metrics[key].label} stands in for it."
    if old.unit and new.unit and old.unit != new.unit:
        yield f"The unit changed from {old.unit} to {new.unit}, so figures in it may not be comparable."
    if changes["missing_predictions"].verdict == "worse":
        yield f"Missing predictions rose {span('missing_predictions')}; those rows are not scored."
    # MAE and the bias are not what a quantile or a family aims at.
    is_plain = new.loss.claim is None
    if is_plain and {leading.verdict, mae.verdict} == {"better", "worse"}:
        is_low = new.data.many_zeros and mae.verdict == "better"
        why = ", as it does for any low forecast when many actuals are zero" if is_low else ""
        yield f"MAE disagrees with {new.leading.label}: it {_moved(mae)}, {span('mae')}{why}."
    severity = {"pass": 0, "warn": 1, "fail": 2}
    before = {key: severity.get(check.verdict, 2) for key, check in old.checks.items()}
    failing = (check for key, check in new.checks.items() if severity.get(check.verdict, 0) > before.get(key, 2))
    if worse := [f"{check.label.lower()} now {check.verdict}s" for check in failing]:
        yield f"Of the checks, {words.listing(worse)}."
    tail = old_and_new(changes.get("abs_error_p90"))
    if is_plain and tail and "better" in (leading.verdict, mae.verdict) and tail[1] >= tail[0] > 0:
        label = new.metrics["abs_error_p90"].label
        yield f"The mean error improved and the {label} did not: it went {span('abs_error_p90')}."
    is_real = (new.metrics["bias"].low or 0) * (new.metrics["bias"].high or 0) > 0
    is_noticeable = is_real and abs(bias.new or 0) > NOTICEABLE_BIAS * (changes["rmse"].new or 0)
    if new.loss.metric != "pinball" and bias.new and is_noticeable and bias.verdict != "better":
        verdict = ", which is worse" if bias.verdict == "worse" else ""
        yield f"The bias did not improve: it went {span('bias')}{verdict}. Predictions run {words.direction(bias.new)}."
