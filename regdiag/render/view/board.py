"""The leaderboard's words and tables."""

from collections import Counter

from regdiag import words
from regdiag.record.leaderboard import Leaderboard, Standing
from regdiag.render.view import values
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, Mark, label, numeric

# Beside the ranking metric, the first few of these that every model has.
BESIDE = "d2 gini rmsse relative_mae rmse mae bias_pct r2 bias".split()
MOST_BESIDE = 4


def scope(board: Leaderboard) -> str:
    series = f" in {board.series:,} series" if board.series else ""
    period = f", {board.period[0]} to {board.period[1]}" if board.period else ""
    return (
        f"{len(board.models)} models on {words.count(board.rows, 'row')} of {label(board.actual, 30)}{series}{period}"
    )


def decision(board: Leaderboard) -> tuple[Mark, str]:
    (best, *others), metric = board.models, board.models[0].metrics[board.ranked_by]
    tied, name = [label(one.name, 30) for one in others if one.tied_with_best], label(best.name, 40)
    reason = f"Its {metric.label} is {metric.amount(metric.value or 0)}"
    if tied:
        reason += f", and {words.listing(tied, 4)} {'is' if len(tied) == 1 else 'are'} within noise of that."
    else:
        second = metric.amount(others[0].metrics[board.ranked_by].value or 0)
        reason += f", clearly ahead of {label(others[0].name, 30)} at {second}."
    passing = [one for one in board.models if one.passed]
    if best.passed is False:
        reason += (
            f" It fails its gates. The best that passes is {label(passing[0].name, 30)}."
            if passing
            else " No model passes the gates."
        )
    elif best.passed:
        reason += " It passes the gates."
    return Mark(
        f"{name} {'comes first' if tied else 'is best'}",
        "bad" if best.passed is False else "good" if best.passed else "quiet",
    ), reason


def standings(board: Leaderboard) -> Grid:
    known = board.models[0].metrics
    wanted = [
        *(key for key in known if known[key].scale == "own"),
        *(key for key in known if key.startswith("coverage_")),
    ][:2]
    keys = [key for key in BESIDE if key != board.ranked_by and all(_value(one, key) for one in board.models)]
    keys = [board.ranked_by, *keys[: MOST_BESIDE - len(wanted)], *wanted]
    rows: list[list[Cell]] = []
    for one in board.models:
        tie = (
            "best"
            if one is board.models[0]
            else MARKS["same"]._replace(word="≈ tied")
            if one.tied_with_best
            else MARKS["worse"]
        )
        wins, gates = (
            "" if one.wins is None else words.percent(one.wins / 100),
            "" if one.passed is None else MARKS["pass" if one.passed else "fail"],
        )
        rows.append([str(one.rank), label(one.name, 50), tie, *(_value(one, key) for key in keys), wins, gates])
    figures = (numeric(label(words.sentence(known[key].label), 24), 11) for key in keys)
    columns = [Column("#", 4, "name"), Column("Model", 24, "name"), Column("Against the best", 11), *figures]
    note = " ".join(
        f"{label(one.name, 30)} fails {words.listing(one.failed_gates)}." for one in board.models if one.failed_gates
    )
    return Grid([*columns, numeric("Series won", 9), Column("Gates", 10, "apart")], rows, note).without_empty_columns()


def _value(model: Standing, key: str) -> str:
    if (metric := model.metrics.get(key)) is None or metric.value is None:
        return ""
    return values.signed(metric.amount(metric.value)) if metric.better == "zero" else metric.amount(metric.value)


def leaders(board: Leaderboard) -> list[tuple[str, str, Grid]]:
    """For each segment, its name, a summary and its table."""
    metric, found = board.models[0].metrics[board.ranked_by], []
    for segment, leads in board.leaders.items():
        counts = Counter(lead.best for lead in leads.values()).most_common()
        unit = "horizon" if segment == board.horizon else "level"
        summary = f"{label(counts[0][0], 30)} leads in {counts[0][1]} of {words.count(len(leads), unit)}"
        summary += "".join(f", {label(name, 30)} in {count}" for name, count in counts[1:4]) + "."
        rows: list[list[Cell]] = [
            [
                label(level, 50),
                f"{one.rows:,}",
                label(one.best, 30),
                metric.digits(one.value),
                label(one.second, 30),
                metric.digits(one.second_value),
            ]
            for level, one in leads.items()
        ]
        score = numeric(words.sentence(metric.label), 11)
        columns = [
            Column(label(segment, 30), 24),
            numeric("Rows", 9),
            Column("Best", 22, "apart"),
            score,
            Column("Second", 22, "apart"),
            score,
        ]
        found.append((label(segment, 60), summary, Grid(columns, rows)))
    return found
