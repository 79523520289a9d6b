"""The tables of a comparison."""

from regdiag import words
from regdiag.record.schema import Comparison, Record
from regdiag.render.view import values
from regdiag.render.view.details import shown_metrics
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, label, number_column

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
    columns = [
        Column("Metric", 25),
        number_column("Old", 16),
        number_column("New", 16),
        number_column("Change (95% interval)", 30),
    ]
    return Grid([*columns, Column("Verdict", 13, "apart")], rows, " ".join(notes))


def levels(record: Record, comparison: Comparison) -> Grid:
    """The levels that moved by more than noise: all that got worse first, and then the largest gains."""
    every = {(name, level): change for name, found in comparison.segments.items() for level, change in found.items()}
    ratios = {
        place: (change.new or 0) / change.old if change.old else float("inf")
        for place, change in every.items()
        if change.verdict in ("better", "worse")
    }
    chosen = set(sorted(ratios, key=lambda place: (ratios[place] < 1, -abs(ratios[place] - 1)))[:MOST_LEVELS])
    rows: list[list[Cell]] = [
        [
            f"{label(place[0], 30)} = {label(place[1], 50)}",
            *(values.with_unit(record, record.loss.metric, value) for value in (change.old, change.new)),
            values.signed(words.percent(ratios[place] - 1)) if change.old else "",
            MARKS[change.verdict],
        ]
        for place, change in sorted(every.items(), key=lambda item: item[1].verdict != "worse")
        if place in chosen
    ]
    verdicts = [change.verdict for change in every.values()]
    note = (
        f"Of {words.count(len(every), 'level')}, {verdicts.count('worse')} got worse and {verdicts.count('better')} got"
        " better by more than noise, allowing for how many were looked at."
    )
    if small := verdicts.count("not_comparable"):
        note += f" {small:,} had too few rows to tell."
    columns = [
        Column("Segment", 41),
        number_column(f"Old {record.leading.label}", 16),
        number_column(f"New {record.leading.label}", 16),
        number_column("Change", 14),
    ]
    return Grid(
        [*columns, Column("Verdict", 13, "apart")],
        rows,
        note if every else "The two versions have no segment in common.",
    )


def findings(record: Record, comparison: Comparison) -> list[str]:
    lines = [
        f"{record.checks[key].label} went from {old} to {new}.".replace("_", " ")
        for key, (old, new) in comparison.checks.items()
    ]
    headings = {"new": "New", "gone": "Gone", "still": "Still there"}
    lines = lines or ["No check changed its verdict."]
    return lines + [
        f"{headings[state]}: {title}" for state, titles in comparison.hypotheses.items() for title in titles
    ]


def scorecard(record: Record, comparison: Comparison) -> Grid:
    def share(fraction: float | None) -> str:
        return "undefined" if fraction is None else values.signed(f"{100 * fraction:z.1f}".replace("-", "−")) + "%"

    rows: list[list[Cell]] = [
        [
            record.metrics[key].label if key in record.metrics else key,
            words.percent(part.weight),
            share(part.gain),
            share(part.part),
        ]
        for key, part in (comparison.scorecard.parts.items() if comparison.scorecard else ())
    ]
    columns = [
        Column("Metric", 40),
        number_column("Weight", 20),
        number_column("Gain", 20),
        number_column("Part of the score", 20),
    ]
    return Grid(columns, rows, "A gain is the relative change, signed so that better is positive.")
