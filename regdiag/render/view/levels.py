"""The tables of levels: segments, series and the parts of a split."""

from collections.abc import Mapping
from typing import NamedTuple

from regdiag import words
from regdiag.record.schema import Level, Record
from regdiag.render.view import values
from regdiag.render.view.grid import Bar, Cell, Column, Grid, label, numeric

# More would not fit the page. The record has them all.
MOST_OWN_METRICS = 2


class Segment(NamedTuple):
    name: str
    summary: str
    grid: Grid
    # A long table of levels with a row or two each tells a reader nothing.
    is_rankable: bool


def segments(record: Record, most_levels: int, *, worst_first: bool) -> list[Segment]:
    """For reading, segments and levels come worst first. For diffing, they keep their places."""

    def scores(name: str) -> list[float]:
        return [record.score(level) for level in record.segments[name].values() if not level.small]

    def segment(name: str) -> Segment:
        breakdown, is_sorted = record.breakdowns[name], worst_first and name != record.data.columns.get("horizon")
        grid = table(record, name, record.segments[name], breakdown.levels, most_levels, worst_first=is_sorted)
        return Segment(label(name), breakdown.summary, grid, len(grid.rows) <= 6 or bool(scores(name)))

    names = sorted(record.segments, key=lambda name: -max(scores(name), default=0) * worst_first)
    return [segment(name) for name in names]


def table(
    record: Record, name: str, found: Mapping[str, Level], total: int = 0, most: int = 100, *, worst_first: bool = False
) -> Grid:
    ranks = {name: (one.small, -(one.share if one.small else record.score(one))) for name, one in found.items()}
    ranked = sorted(found, key=ranks.__getitem__)
    # A long list keeps its best level, which shows what the model can do.
    best = [level for level in ranked if not found[level].small][-1:] if most < len(ranked) == total else []
    chosen = dict.fromkeys([*ranked[: most - len(best)], *best])
    large = [level for level in found.values() if not level.small]
    longest, overall = max(map(record.score, large or found.values()), default=0), record.leading.value or 0
    own = [key for key, metric in record.metrics.items() if metric.scale == "own"][:MOST_OWN_METRICS]
    rows: list[list[Cell]] = []
    for text in chosen if worst_first else [level for level in found if level in chosen]:
        level, score = found[text], record.score(found[text])
        tone = "faint" if level.small else "high" if score > 1.15 * overall else ""
        cells: list[Cell] = [f"{label(text)} †" if level.small else label(text), f"{level.rows:,}"]
        cells += [Bar(words.number(score), round(100 * min(score / (longest or 1), 1)), tone), words.number(level.mae)]
        cells.append(values.signed(values.beside(level.bias, level.rmse)))
        cells.append("undefined" if level.r2 is None else words.r_squared(level.r2))
        cells.append(words.percent(level.share) if name != record.data.columns.get("split") else "")
        cells.append("" if level.coverage is None else words.percent(level.coverage / 100))
        rows.append([*cells, *(values.with_unit(record, key, getattr(level, key, None)) for key in own)])
    listed = f"{len(rows)} of {total:,} levels are listed: the worst{', and the best' if best else ''}."
    notes = [listed] if total > len(rows) else []
    notes += ["† Too few rows to rank."] if any(found[level].small for level in chosen) else []
    reasons = {
        "there is only one row" if one.rows == 1 else one.why for one in map(found.__getitem__, chosen) if one.why
    }
    notes += [f"R² is undefined where {why}." for why in sorted(reasons, reverse=True)]
    columns = [
        Column(label(name, 40), 29),
        numeric("Rows", 9),
        Column(words.labelled(record.leading.label, record.leading.unit), 21, "bar"),
        *(numeric(title, 10) for title in ("MAE", "Bias", "R²")),
        numeric("Error share", 11),
        numeric("In interval", 11),
        *(numeric(label(record.metrics[key].label, 24), 15) for key in own),
    ]
    return Grid(columns, rows, " ".join(notes)).without_empty_columns()


def worst_series(record: Record) -> Grid:
    """Left out when the entity is a segment whose every level is already shown."""
    entity = record.data.columns.get("entity") or ()
    name = " / ".join(entity)
    is_shown = name in record.breakdowns and record.breakdowns[name].levels <= len(record.worst_series) + 2
    return table(record, name, {} if is_shown else record.worst_series)
