"""The tables after page one."""

from itertools import takewhile

from regdiag import words
from regdiag.record.schema import Record
from regdiag.render.view import values
from regdiag.render.view.grid import Bar, Cell, Column, Grid, label, numeric, p_value
from regdiag.rules import WITHIN

# The JSON has them; a reader learns nothing more from them.
UNSHOWN = ("da_weighted_smape", "abs_bias")
# The metrics of a claim come before RMSE. Of the others, most reward missing that claim.
BESIDE_A_CLAIM = ("rmse", "mae", "r2", "missing_predictions")


def shown_metrics(record: Record) -> list[str]:
    if record.loss.claim:
        named = {*record.main_metrics, *(gate.metric for gate in record.gates), *BESIDE_A_CLAIM}
        named |= {*takewhile(lambda key: key != "rmse", record.metrics)}
        is_asked = bool(record.settings.get("tolerances")) and "tolerance" in record.plots
        own = {
            key for key, one in record.metrics.items() if one.scale == "own" or (is_asked and key.startswith(WITHIN))
        }
        return [key for key in record.metrics if key in named | own]
    is_plain_mae = record.settings.get("under_cost") == 1
    return [key for key in record.metrics if key not in UNSHOWN and not (key == "asymmetric_mae" and is_plain_mae)]


def metrics(record: Record) -> Grid:
    rows: list[list[Cell]] = []
    undefined: dict[str, list[str]] = {}
    for key in shown_metrics(record):
        metric = record.metrics[key]
        if metric.value is None:
            undefined.setdefault(metric.why or "", []).append(metric.label)
        else:
            value, interval = values.with_unit(record, key, metric.value), values.interval(record, key, metric)
            rows.append([metric.label, value, interval, metric.note or metric.meaning])
    note = " ".join(f"{words.listing(names)}: undefined, as {why}." for why, names in undefined.items())
    figures = numeric("Value", 16), numeric("95% interval", 21)
    columns = [Column("Metric", 24), *figures, Column("Meaning", 39, "aside apart")]
    return Grid(columns, rows, note).without_empty_columns()


def quantiles(record: Record) -> Grid:
    found = record.residuals.quantiles
    scale = max(map(abs, found.values()), default=0)
    within = [key for key in record.metrics if key.startswith(WITHIN)][:3]
    columns = [numeric("Median" if name == "p50" else f"{name[1:]}th", 10) for name in found]
    columns += [numeric(label(record.metrics[key].label.replace(" of the actual", ""), 24), 17) for key in within]
    row: list[Cell] = [values.signed(values.beside(value, scale)) for value in found.values()]
    row += [values.with_unit(record, key, record.metrics[key].value) for key in within]
    return Grid(columns, [row]).without_empty_columns()


def tests(record: Record) -> Grid:
    rows: list[list[Cell]] = []
    unrun = []
    for check in record.checks.values():
        for test in check.tests.values():
            if test.statistic is None:
                unrun.append(f"{test.label} was not run: {test.why}.")
            else:
                purpose = f"{check.label} (not judged)" if check.verdict == "not_run" else check.label
                rows.append([test.label, purpose, words.number(test.statistic), p_value(test.p_value)])
    columns = [Column("Test", 38), Column("For", 28, "aside"), numeric("Statistic", 17), numeric("p-value", 17)]
    return Grid(columns, rows, " ".join(unrun))


def moved_features(record: Record) -> Grid:
    moved = record.moved_features.items()
    rows: list[list[Cell]] = [[label(name), Bar(f"{far:.2f}", round(100 * far))] for name, far in moved]
    note = "The distance runs from 0 (the same distribution) to 1 (no overlap). Under 0.1 is rarely worth a look."
    return Grid([Column("Feature", 40), Column("Distance from training", 60, "bar")], rows, note)


def influence(record: Record) -> tuple[Grid, Grid]:
    fit = record.linear_fit
    rows: list[list[Cell]] = []
    for row in fit.influential[:5] if fit else ():
        distance = "undefined" if row.cooks_distance is None else words.number(row.cooks_distance, 2)
        rows.append([label(row.id), words.number(row.leverage, 2), distance])
    factors = sorted(fit.variance_inflation.items() if fit else (), key=lambda item: -(item[1] or float("inf")))
    terms: list[list[Cell]] = [
        [label(name), "exactly collinear" if factor is None else words.number(factor)] for name, factor in factors[:10]
    ]
    note = "Leverage is how unusual a row's features are. Cook's distance is how far the fit would move without it."
    by_row = Grid([Column("Row", 50), numeric("Leverage", 25), numeric("Cook's distance", 25)], rows, note)
    note = "Variance inflation is how many times the other terms multiply a coefficient's variance."
    return by_row, Grid([Column("Term", 50), numeric("Variance inflation", 50)], terms, note)
