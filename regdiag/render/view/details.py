"""The tables after page one."""

from collections.abc import Mapping
from typing import NamedTuple

from regdiag import words
from regdiag.catalog import CHECKS, TESTS, WITHIN, kind_of
from regdiag.record import Level, Record, Row
from regdiag.render.view import values
from regdiag.render.view.grid import Bar, Cell, Column, Grid, label, number_column, p_value

# The JSON has them; a reader learns nothing more from them.
UNSHOWN = ("da_weighted_smape", "abs_bias")


class Segment(NamedTuple):
    name: str
    summary: str
    grid: Grid


def shown_metrics(record: Record) -> list[str]:
    is_plain_mae = record.settings.get("under_cost") == 1
    return [key for key in record.metrics if key not in UNSHOWN and not (key == "asymmetric_mae" and is_plain_mae)]


def metrics(record: Record) -> Grid:
    rows: list[list[Cell]] = []
    undefined: dict[str, list[str]] = {}
    for key in shown_metrics(record):
        metric, kind = record.metrics[key], kind_of(key, values.short_unit(record))
        if metric.value is None:
            undefined.setdefault(metric.why or "", []).append(kind.label)
        else:
            rows.append(
                [
                    kind.label,
                    values.with_unit(record, key, metric.value),
                    values.interval(record, key, metric),
                    metric.note or _meaning(record, key),
                ]
            )
    note = " ".join(f"{words.listing(names)}: undefined, as {why}." for why, names in undefined.items())
    columns = [
        Column("Metric", 24),
        number_column("Value", 16),
        number_column("95% interval", 21),
        Column("Meaning", 39, "aside apart"),
    ]
    return Grid(columns, rows, note).without_empty_columns()


def _meaning(record: Record, key: str) -> str:
    parameter = record.settings.get({"huber": "huber_delta", "asymmetric_mae": "under_cost"}.get(key, ""))
    meaning = kind_of(key).meaning
    if not isinstance(parameter, int | float):
        return meaning
    return meaning.replace("δ", f"δ = {words.plain(parameter, 3)}").replace("its cost", words.plain(parameter))


def quantiles(record: Record) -> Grid:
    found = record.residuals.quantiles
    scale = max(map(abs, found.values()), default=0)
    within = [key for key in record.metrics if key.startswith(WITHIN)][:3]
    columns = [number_column("Median" if name == "p50" else f"{name[1:]}th", 10) for name in found]
    columns += [
        number_column(label(kind_of(key, values.short_unit(record)).label.replace(" of the actual", ""), 24), 17)
        for key in within
    ]
    row: list[Cell] = [values.signed(values.beside(value, scale)) for value in found.values()]
    row += [values.with_unit(record, key, record.metrics[key].value) for key in within]
    return Grid(columns, [row]).without_empty_columns()


def tests(record: Record) -> Grid:
    rows: list[list[Cell]] = []
    unrun = []
    for key, check in record.checks.items():
        for name, test in check.tests.items():
            if test.statistic is None:
                unrun.append(f"{TESTS[name]} was not run: {test.why}.")
            else:
                rows.append([TESTS[name], CHECKS[key], words.number(test.statistic), p_value(test.p_value)])
    columns = [
        Column("Test", 38),
        Column("For", 28, "aside"),
        number_column("Statistic", 17),
        number_column("p-value", 17),
    ]
    return Grid(columns, rows, " ".join(unrun))


def segments(record: Record, most_levels: int, *, worst_first: bool) -> list[Segment]:
    """For reading, segments and levels come worst first. For diffing, they keep their places."""
    names = list(record.segments)
    if worst_first:
        names.sort(
            key=lambda name: (
                -max((level.rmse for level in record.segments[name].values() if not level.small), default=0)
            )
        )
    return [
        Segment(
            label(name),
            record.breakdowns[name].summary,
            levels(
                record,
                name,
                record.segments[name],
                record.breakdowns[name].levels,
                most_levels,
                worst_first=worst_first and name != record.data.columns.get("horizon"),
            ),
        )
        for name in names
    ]


def levels(
    record: Record, name: str, found: Mapping[str, Level], total: int = 0, most: int = 100, *, worst_first: bool = False
) -> Grid:
    ranked = sorted(
        found, key=lambda level: (found[level].small, -found[level].share if found[level].small else -found[level].rmse)
    )
    # A long list keeps its best level, which shows what the model can do.
    best = [level for level in ranked if not found[level].small][-1:] if most < len(ranked) == total else []
    chosen = dict.fromkeys([*ranked[: most - len(best)], *best])
    longest = max((level.rmse for level in found.values() if not level.small), default=0) or max(
        (level.rmse for level in found.values()), default=0
    )
    overall = record.metrics["rmse"].value or 0
    rows: list[list[Cell]] = []
    for text in chosen if worst_first else [level for level in found if level in chosen]:
        level = found[text]
        tone = "faint" if level.small else "high" if level.rmse > 1.15 * overall else ""
        rows.append(
            [
                label(text) + " †" * level.small,
                f"{level.rows:,}",
                Bar(words.number(level.rmse), round(100 * min(level.rmse / (longest or 1), 1)), tone),
                words.number(level.mae),
                values.signed(values.beside(level.bias, level.rmse)),
                "undefined" if level.r2 is None else words.r_squared(level.r2),
                words.percent(level.share) if name != record.data.columns.get("split") else "",
                "" if level.coverage is None else words.percent(level.coverage / 100),
            ]
        )
    notes = [f"{len(rows)} of {total:,} levels are listed: the worst{', and the best' * bool(best)}."] * (
        total > len(rows)
    )
    notes += ["† Too few rows to rank."] * any(found[level].small for level in chosen)
    notes += [
        f"R² is undefined where {'there is ' * why.startswith('only')}{why}."
        for why in sorted({found[level].why or "" for level in chosen} - {""})
    ]
    columns = [
        Column(label(name, 40), 23),
        number_column("Rows", 9),
        Column(words.labelled("RMSE", values.short_unit(record)), 27, "bar"),
        *(number_column(title, 10) for title in ("MAE", "Bias", "R²")),
        number_column("Error share", 11),
        number_column("In interval", 11),
    ]
    return Grid(columns, rows, " ".join(notes)).without_empty_columns()


def listed_rows(record: Record, rows: tuple[Row, ...]) -> Grid:
    cells: list[list[Cell]] = [
        [
            label(row.id, 50),
            row.time if row.time and row.time not in row.id else "",
            label(row.segment or "", 50),
            *(words.to_scale(value, abs(row.residual)) for value in (row.actual, row.predicted)),
            f"{words.number(abs(row.residual))} {words.direction(row.residual)}" if row.residual else "0",
        ]
        for row in rows
    ]
    columns = [
        Column("Row", 24),
        Column("Time", 18),
        Column("Segment", 24),
        number_column("Actual", 14),
        number_column("Predicted", 14),
    ]
    return Grid(
        [*columns, number_column(words.labelled("Miss", values.short_unit(record)), 20)], cells
    ).without_empty_columns()


def moved_features(record: Record) -> Grid:
    rows: list[list[Cell]] = [
        [label(name), Bar(f"{distance:.2f}", round(100 * distance))] for name, distance in record.moved_features.items()
    ]
    note = "The distance runs from 0 (the same distribution) to 1 (no overlap). Under 0.1 is rarely worth a look."
    return Grid([Column("Feature", 40), Column("Distance from training", 60, "bar")], rows, note)


def influence(record: Record) -> tuple[Grid, Grid]:
    fit = record.linear_fit
    rows: list[list[Cell]] = [
        [
            label(row.id),
            words.number(row.leverage, 2),
            "undefined" if row.cooks_distance is None else words.number(row.cooks_distance, 2),
        ]
        for row in (fit.influential[:5] if fit else ())
    ]
    factors = sorted(fit.variance_inflation.items() if fit else (), key=lambda item: -(item[1] or float("inf")))
    terms: list[list[Cell]] = [
        [label(name), "exactly collinear" if factor is None else words.number(factor)] for name, factor in factors[:10]
    ]
    return (
        Grid(
            [Column("Row", 50), number_column("Leverage", 25), number_column("Cook's distance", 25)],
            rows,
            "Leverage is how unusual a row's features are. Cook's distance is how far the fit would move without it.",
        ),
        Grid(
            [Column("Term", 50), number_column("Variance inflation", 50)],
            terms,
            "Variance inflation is how many times the other terms multiply a coefficient's variance.",
        ),
    )


def provenance(record: Record) -> list[tuple[str, str]]:
    """What was read, dropped and ignored."""
    data, facts = record.data, []
    for role, columns in data.columns.items():
        if columns:
            names = [columns] if isinstance(columns, str) else columns
            facts.append((role.capitalize(), words.listing((label(name, 40) for name in names), most=20)))
    where = record.settings.get("where")
    if where and isinstance(where, dict):
        wanted = (
            f"{name} = {' or '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in where.items()
        )
        facts.append(("Filter", label(words.listing(wanted), 300)))
    by_reason: dict[str, list[str]] = {}
    for name, why in data.ignored.items():
        by_reason.setdefault(why, []).append(label(name, 40))
    if by_reason:
        facts.append(
            ("Ignored", "; ".join(f"{words.listing(names, most=12)} ({why})" for why, names in by_reason.items()))
        )
    return facts


def worst_series(record: Record) -> Grid:
    """Left out when the entity is a segment whose every level is already shown."""
    entity = record.data.columns.get("entity") or ()
    name = " / ".join(entity)
    is_shown = name in record.breakdowns and record.breakdowns[name].levels <= len(record.worst_series) + 2
    return levels(record, name, {} if is_shown else record.worst_series)


def beyond_three_sigma(record: Record) -> str:
    beyond, rows = record.residuals.beyond_3_sigma, record.data.rows
    if not beyond:
        return "No row lies more than three standard deviations from the mean residual."
    return (
        f"{words.count(beyond, 'row')} ({words.percent(beyond / rows)}) {'lies' if beyond == 1 else 'lie'} more than"
        " three standard deviations from the mean residual, where a bell curve gives 0.3%. None was removed."
    )


def disclosure(record: Record) -> str:
    """What single-row data a reader of this file gets."""
    if record.settings.get("confidential"):
        return (
            "No single row: there are no ids, plots are binned, quantiles are rounded, and levels under 10 rows are"
            " merged."
        )
    is_every_row = any(
        mark.kind == "points" for name, plot in record.plots.items() if name == "residual_fitted" for mark in plot.marks
    )
    plotted = "every row" if is_every_row else "the extreme rows"
    return (
        f"Single rows: those listed by name, with time, segment, actual and prediction; {plotted} as unnamed points in"
        " the plots; and any level with one row. Use --confidential to leave them out."
    )
