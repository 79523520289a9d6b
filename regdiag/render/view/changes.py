"""The tables of a comparison."""

from regdiag import words
from regdiag.record.schema import Comparison, Record
from regdiag.render.view import values
from regdiag.render.view.details import shown_metrics
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, label, numeric

MOST_LEVELS = 12


def metrics(record: Record, comparison: Comparison) -> Grid:
    rows: list[list[Cell]] = []
    notes = []
    for key in shown_metrics(record):
        if change := comparison.metrics.get(key):
            name = (metric := record.metrics[key]).label
            if change.verdict == "not_comparable" and (change.old is None or change.new is None or metric.parameters):
                notes.append(f"{name} is not comparable: {change.why}.")
            else:
                old, new = (values.with_unit(record, key, value) for value in (change.old, change.new))
                rows.append([name, old, new, values.difference(metric, change), MARKS[change.verdict]])
    columns = [Column("Metric", 25), numeric("Old", 16), numeric("New", 16), numeric("Change (95% interval)", 30)]
    return Grid([*columns, Column("Verdict", 13, "apart")], rows, " ".join(notes))


def levels(record: Record, comparison: Comparison) -> Grid:
    """The levels that moved by more than noise: all that got worse first, and then the largest gains."""
    every = {(name, level): change for name, found in comparison.segments.items() for level, change in found.items()}
    moved = {place: change for place, change in every.items() if change.verdict in ("better", "worse")}
    ratios = {place: (one.new or 0) / one.old if one.old else float("inf") for place, one in moved.items()}
    chosen = set(sorted(ratios, key=lambda place: (ratios[place] < 1, -abs(ratios[place] - 1)))[:MOST_LEVELS])
    rows: list[list[Cell]] = []
    for place in sorted(filter(chosen.__contains__, every), key=lambda place: every[place].verdict != "worse"):
        change, name = every[place], f"{label(place[0], 30)} = {label(place[1], 50)}"
        old, new = (values.with_unit(record, record.loss.metric, value) for value in (change.old, change.new))
        relative = values.signed(words.percent(ratios[place] - 1)) if change.old else ""
        rows.append([name, old, new, relative, MARKS[change.verdict]])
    verdicts = [change.verdict for change in every.values()]
    note = (
        f"Of {words.count(len(every), 'level')}, {verdicts.count('worse')} got worse and {verdicts.count('better')} got"
        " better by more than noise, allowing for how many were looked at."
    )
    if small := verdicts.count("not_comparable"):
        note += f" {small:,} had too few rows to tell."
    scores = (numeric(f"{age} {record.leading.label}", 16) for age in ("Old", "New"))
    columns = [Column("Segment", 41), *scores, numeric("Change", 14), Column("Verdict", 13, "apart")]
    return Grid(columns, rows, note if every else "The two versions have no segment in common.")


def findings(record: Record, comparison: Comparison) -> list[str]:
    lines = [f"{record.checks[key].label} went from {old} to {new}." for key, (old, new) in comparison.checks.items()]
    lines = [line.replace("_", " ") for line in lines]
    headings = {"new": "New", "gone": "Gone", "still": "Still there"}
    titles = [f"{headings[state]}: {title}" for state, titles in comparison.hypotheses.items() for title in titles]
    return (lines or ["No check changed its verdict."]) + titles


def scorecard(record: Record, comparison: Comparison) -> Grid:
    def share(fraction: float | None) -> str:
        return "undefined" if fraction is None else values.signed(f"{100 * fraction:z.1f}".replace("-", "−")) + "%"

    rows: list[list[Cell]] = []
    for key, part in comparison.scorecard.parts.items() if comparison.scorecard else ():
        name = record.metrics[key].label if key in record.metrics else key
        rows.append([name, words.percent(part.weight), share(part.gain), share(part.part)])
    columns = [Column("Metric", 40), *(numeric(title, 20) for title in ("Weight", "Gain", "Part of the score"))]
    return Grid(columns, rows, "A gain is the relative change, signed so that better is positive.")
