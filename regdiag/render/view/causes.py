"""Headroom, slices, and what new rows say of the hypotheses."""

from collections.abc import Sequence

from regdiag import words
from regdiag.record.schema import Record, Slice
from regdiag.record.verification import Verification
from regdiag.render.view import values
from regdiag.render.view.grid import Cell, Column, Grid, Mark, label, numeric

# Below the first, the model has nearly all that these columns offer. Past the second, the fixes leave a real part.
LITTLE_ROOM, UNEXPLAINED = 0.05, 0.03
OUTCOMES = {"held": Mark("✓ held", "good"), "weaker": Mark("! weaker", "warn"), "gone": Mark("✗ gone", "bad")}
OUTCOMES["unknown"] = Mark("– unknown", "quiet")


def _points(share: float) -> str:
    return f"{100 * share:z.0f}%".replace("-", "−")


def headroom(record: Record) -> str:
    room = record.headroom
    if room.value is None or room.low is None or room.high is None:
        return f"Headroom is not measured: {room.why}." if room.why else ""
    share = _points(room.value) if room.value >= 0.005 else "none"
    fact = f"A flexible model of these columns would remove {share} of the {record.loss.name}"
    fact += f" (95%: {_points(room.low)} to {_points(room.high)})." if room.high >= 0.005 else "."
    if not record.data.columns.get("features"):
        return f"{fact} The table has no features, so that only recalibrates the predictions."
    if room.high < LITTLE_ROOM:
        return f"{fact} More tuning on them would gain little: a better model needs new data."
    listed = sum(one.share or 0 for one in record.hypotheses if one.correction and not one.only_within)
    if listed and room.value - listed < UNEXPLAINED:
        return f"{fact} The fixes listed give nearly all of that, and the rest needs new data."
    return f"{fact} The fixes listed give {_points(listed)}." if listed else fact


def slices(record: Record, most: int = 20) -> Grid:
    found, rows = record.slices or (), list[list[Cell]]()
    for one in found[:most]:
        ratio = "" if one.actual_over_expected is None else f"{one.actual_over_expected:.2f}"
        bias = values.signed(words.number(one.bias))
        rows.append(
            [
                label(one.where, 160),
                f"{one.rows:,}",
                bias,
                ratio,
                record.leading.digits(one.score),
                words.percent(one.share),
            ]
        )
    unit = values.short_unit(record)
    figures = numeric("Rows", 9), numeric(words.labelled("Bias", unit), 12), numeric("Actual / predicted", 11)
    columns = [
        Column("Place", 47),
        *figures,
        numeric(words.sentence(record.leading.label), 11),
        numeric("Share of error", 10),
    ]
    return Grid(columns, rows, _rest(found, most)).without_empty_columns()


def worse_slices(record: Record, found: Sequence[Slice] | None, most: int = 20) -> Grid:
    rows: list[list[Cell]] = []
    for one in (found or ())[:most]:
        old, new = (values.with_unit(record, record.loss.metric, value) for value in (one.old, one.score))
        rows.append([label(one.where, 160), f"{one.rows:,}", old, new])
    scores = (numeric(f"{age} {record.leading.label}", 16) for age in ("Old", "New"))
    return Grid([Column("Where it got worse", 58), numeric("Rows", 10), *scores], rows, _rest(found or (), most))


def _rest(found: Sequence[Slice], most: int) -> str:
    return f"The record has {len(found) - most} more." if len(found) > most else ""


def verified(verification: Verification) -> Grid:
    def share(value: float | None) -> str:
        return "" if value is None else words.percent(value)

    rows: list[list[Cell]] = []
    for one in verification.hypotheses:
        rows.append(
            [OUTCOMES[one.verdict], share(one.promised), share(one.delivered), f"{label(one.title, 170)} ({one.why})"]
        )
    return Grid(
        [Column("Verdict", 12), numeric("Promised", 11), numeric("Delivered", 11), Column("Hypothesis", 66, "apart")],
        rows,
    )


def verdict(record: Record, verification: Verification) -> str:
    dropped = (
        f" ({verification.rows_dropped:,} more lack an actual or a prediction)" if verification.rows_dropped else ""
    )
    opening, metric = f"On {words.count(verification.rows, 'new row')}{dropped}", record.leading
    if not any(one.correction for one in record.hypotheses):
        return f"{opening}, {metric.label} is {metric.amount(verification.before)}. There is no correction to apply."
    before, after = (metric.amount(value) for value in (verification.before, verification.after))
    return f"{opening}, the corrections take {metric.label} from {before} to {after}."
