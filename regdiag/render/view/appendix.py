"""Single rows, and the account of what was read."""

from regdiag import words
from regdiag.record.schema import Record, Row
from regdiag.render.view import values
from regdiag.render.view.grid import Cell, Column, Grid, label, numeric


def listed_rows(record: Record, rows: tuple[Row, ...]) -> Grid:
    cells: list[list[Cell]] = [
        [
            label(row.id, 50),
            row.time if row.time and row.time not in row.id else "",
            label(row.segment, 50) if row.segment and not row.id.endswith(f", {row.segment}") else "",
            *(words.to_scale(value, min(abs(row.residual), abs(value) / 10)) for value in (row.actual, row.predicted)),
            f"{words.number(abs(row.residual))} {words.direction(row.residual)}" if row.residual else "0",
        ]
        for row in rows
    ]
    figures = numeric("Actual", 14), numeric("Predicted", 14)
    miss = numeric(words.labelled("Miss", values.short_unit(record)), 20)
    columns = [Column("Row", 24), Column("Time", 22), Column("Segment", 28), *figures, miss]
    return Grid(columns, cells).without_empty_columns()


def provenance(record: Record) -> list[tuple[str, str]]:
    """What was read, dropped and ignored."""
    data, facts = record.data, []
    for role, columns in data.columns.items():
        if columns:
            names = [columns] if isinstance(columns, str) else columns
            facts.append((role.capitalize(), words.listing((label(name, 40) for name in names), most=20)))
    where = record.settings.get("where")
    if where and isinstance(where, dict):
        values_of = {name: " or ".join(map(str, one)) if isinstance(one, list) else one for name, one in where.items()}
        wanted = (f"{name} = {value}" for name, value in values_of.items())
        facts.append(("Filter", label(words.listing(wanted), 300)))
    for heading, reasons in (("Ignored", data.ignored), ("Labels withheld", data.withheld)):
        by_reason: dict[str, list[str]] = {}
        for name, why in reasons.items():
            by_reason.setdefault(why, []).append(label(name, 40))
        if by_reason:
            listed = (f"{words.listing(names, most=12)} ({why})" for why, names in by_reason.items())
            facts.append((heading, "; ".join(listed)))
    return facts


def beyond_three_sigma(record: Record) -> str:
    if record.loss.has_family:
        rates = " Actuals and predictions are rates here." if record.settings.get("exposure") else ""
        return f"These rows add most to the {record.loss.name}.{rates}"
    beyond, rows = record.residuals.beyond_3_sigma, record.data.rows
    if not beyond:
        ending = ", as hardly any can among so few." if rows < 20 else "."
        return f"No row lies three standard deviations from the mean residual{ending}"
    return (
        f"{words.count(beyond, 'row')} ({words.percent(beyond / rows)}) {'lies' if beyond == 1 else 'lie'} more than"
        " three standard deviations from the mean residual, where a bell curve gives 0.3%. The metrics include them."
    )


def disclosure(record: Record) -> str:
    """What single-row data a reader of this file gets."""
    if record.is_confidential:
        return (
            "No single row: there are no ids, plots are binned, quantiles are rounded, and levels under 10 rows are"
            " merged."
        )
    scatter = record.plots.get("residual_fitted")
    plotted = "every row" if scatter and any(mark.kind == "points" for mark in scatter.marks) else "the extreme rows"
    return (
        f"Single rows: those listed by name, with time, segment, actual and prediction; {plotted} as unnamed points in"
        " the plots; and any level with one row. Use --confidential to leave them out."
    )
