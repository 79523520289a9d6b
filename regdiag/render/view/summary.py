"""Page one: what was scored, whether it may ship, and the main figures."""

from typing import NamedTuple

from regdiag import words
from regdiag.record.schema import Record
from regdiag.render.view import values
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, Mark, label, numeric

# These run only when the user gives something more, so page one mentions them together.
ON_REQUEST = {"dispersion": "family", "zeros": "family", "bounds": "bounds", "interval_coverage": "coverage"}
ON_REQUEST["target_shift"] = "train"


class Card(NamedTuple):
    label: str
    gloss: str
    value: str
    unit: str
    detail: str
    change: Mark | None


def scope(record: Record) -> str:
    data, columns = record.data, record.data.columns
    period = f", {data.period[0]} to {data.period[1]}" if data.period else ""
    weight = f", weighted by {label(str(columns['weight']), 30)}" if columns.get("weight") else ""
    weight += f", as rates over {label(str(columns['exposure']), 30)}" if columns.get("exposure") else ""
    weight += f", judged as {record.loss.claim}" if record.loss.claim else ""
    predicted, actual = (label(str(columns.get(role)), 30) for role in ("predicted", "actual"))
    return f"{words.count(data.rows, 'row')} of {predicted} against {actual}{weight}{period}"


def left_out(record: Record) -> str:
    data = record.data
    counts = {"without an actual": data.missing_actuals, "without a prediction": data.missing_predictions}
    parts = [f"{words.count(rows, 'row')} {why}" for why, rows in counts.items() if rows]
    parts += [f"{words.count(rows, 'row')} ({label(why, 40)})" for why, rows in data.set_aside.items()]
    return f"Left out: {words.listing(parts, most=12)}." if parts else ""


def cards(record: Record) -> list[Card]:
    return [_card(record, key) for key in record.main_metrics]


def _card(record: Record, key: str) -> Card:
    metric = record.metrics[key]
    name, gloss = metric.label, metric.gloss or ""
    if metric.value is None:
        return Card(name, gloss, "undefined", "", metric.why or "", None)
    text, unit = values.digits(record, key, metric.value), metric.unit or ""
    if unit in (*words.CURRENCY_SIGNS, "%"):
        text, unit = words.with_unit(text, unit), ""
    if (metric.low or 0) * (metric.high or 0) > 0 and key == "bias":
        gloss = f"predicts {words.direction(metric.value)}"
    interval = values.interval(record, key, metric)
    change = record.comparison.metrics.get(key) if record.comparison else None
    arrow = None
    if change and change.old is not None and change.new is not None and change.verdict != "not_comparable":
        sign = "≈" if change.verdict == "same" else "▲" if change.new > change.old else "▼"
        is_partial = record.comparison is not None and record.comparison.matched_rows not in (None, record.data.rows)
        before = f"was {values.digits(record, key, change.old)}" if not is_partial else "on shared rows"
        arrow = Mark(f"{sign} {change.verdict}, {before}", MARKS[change.verdict].tone)
    is_at_an_end = metric.scale == "percent" and metric.value in (0, 100)
    detail = (
        f"95%: {interval}"
        if interval
        else "no interval at this limit"
        if is_at_an_end
        else "too few rows for an interval"
    )
    return Card(name, gloss, text, unit, detail, arrow)


def checks(record: Record, *, first_page: bool = False) -> Grid:
    unrun = {key for key, check in record.checks.items() if first_page and check.verdict == "not_run"}
    unasked = [key for key, setting in ON_REQUEST.items() if key in unrun and record.settings.get(setting) is None]
    shown = (check for key, check in record.checks.items() if key not in unasked)
    rows: list[list[Cell]] = [[MARKS[check.verdict], check.label, label(check.summary, 240)] for check in shown]
    names = words.listing(record.checks[key].label.lower() for key in unasked)
    note = names and f"Not run, as nothing was given to check against: {names}."
    return Grid([Column("Verdict", 10), Column("Check", 16, "name"), Column("Finding", 74)], rows, note)


def leading_causes(record: Record) -> Grid:
    rows: list[list[Cell]] = []
    for rank, found in enumerate(record.hypotheses[:3], 1):
        share = "" if found.share is None else words.percent(found.share)
        after = "" if found.rmse_after is None else record.leading.amount(found.rmse_after)
        rows.append([str(rank), label(found.title, 170), share, after])
    figures = numeric("Share of error", 14), numeric(f"{record.leading.label} after fix", 16)
    columns = [Column("#", 4, "name"), Column("Hypothesis", 66), *figures]
    figure = "figure" if record.loss.claim else record.leading.label
    reading = f"Shares are of today's {record.loss.name}, and each {figure} follows the fixes above it."
    notes = [reading] if any(row[2] for row in rows) else []
    if more := len(record.hypotheses) - len(rows):
        notes.append(f"{words.count(more, 'more follows', 'more follow')} under Root-cause hypotheses.")
    return Grid(columns, rows, " ".join(notes)).without_empty_columns()


def splits_remark(record: Record) -> str:
    """The gap between the first part of a split and the scored one."""
    if len(record.splits) < 2:
        return ""
    (first, before), *_, (last, after) = ((part, record.score(level)) for part, level in record.splits.items())
    gap = f", {words.percent(abs(after / before - 1))} {'higher' if after > before else 'lower'}" if before else ""
    metric = record.leading
    return f"{metric.label} is {metric.amount(before)} on {first} and {metric.amount(after)} on {last}{gap}."


def withheld_remark(record: Record) -> str:
    names = words.listing((label(name, 30) for name in record.data.withheld), most=4)
    return names and f"Labels in {names} are withheld. Name a column with --segment to show them."


def remarks(record: Record) -> list[str]:
    return [*filter(None, [left_out(record), *record.data.remarks, splits_remark(record), withheld_remark(record)])]


def notes(record: Record) -> list[tuple[str, str]]:
    found = record.settings.get("notes")
    return [(label(key, 40), label(str(note), 200)) for key, note in found.items()] if isinstance(found, dict) else []


def card_line(record: Record, key: str) -> str:
    card = _card(record, key)
    value = words.with_unit(card.value, card.unit)
    value += f", {card.gloss}" if card.gloss != (record.metrics[key].gloss or "") else ""
    return f"{card.label}: {value} ({card.detail})" + (f" {card.change.word}" if card.change else "")


def flagged_checks(record: Record) -> Grid:
    grid = checks(record)
    return Grid(grid.columns, [row for row in grid.rows if row[0] in (MARKS["warn"], MARKS["fail"])])
