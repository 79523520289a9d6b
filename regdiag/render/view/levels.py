"""The tables of levels: segments, series and the parts of a split."""

from collections.abc import Mapping
from typing import NamedTuple

from regdiag import words
from regdiag.record.schema import Level, Record
from regdiag.render.view import values
from regdiag.render.view.grid import Bar, Cell, Column, Grid, label, number_column


class Segment(NamedTuple):
    name: str
    summary: str
    grid: Grid

    @property
    def is_rankable(self) -> bool:
        """A long table of levels with a row or two each tells a reader nothing."""
        return len(self.grid.rows) <= 6 or not all(str(row[0]).endswith("†") for row in self.grid.rows)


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
            table(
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


def table(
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
        Column(label(name, 40), 29),
        number_column("Rows", 9),
        Column(words.labelled("RMSE", values.short_unit(record)), 21, "bar"),
        *(number_column(title, 10) for title in ("MAE", "Bias", "R²")),
        number_column("Error share", 11),
        number_column("In interval", 11),
    ]
    return Grid(columns, rows, " ".join(notes)).without_empty_columns()


def worst_series(record: Record) -> Grid:
    """Left out when the entity is a segment whose every level is already shown."""
    entity = record.data.columns.get("entity") or ()
    name = " / ".join(entity)
    is_shown = name in record.breakdowns and record.breakdowns[name].levels <= len(record.worst_series) + 2
    return table(record, name, {} if is_shown else record.worst_series)
