"""The tables of levels: segments, series and the parts of a split."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from regdiag import words
from regdiag.record.schema import RATIO, Level, Record
from regdiag.render.view import values
from regdiag.render.view.grid import Bar, Cell, Column, Grid, Mark, label, numeric

# More would not fit the page. The record has them all.
MOST_OWN_METRICS = 2
# Horizons are read in order, so nearly any number of them is listed in full.
HORIZON_ROOM = 32


class Segment(NamedTuple):
    name: str
    summary: str
    grid: Grid
    # A long table of levels with a row or two each tells a reader nothing.
    is_rankable: bool


def segments(record: Record, most_levels: int, *, worst_first: bool) -> list[Segment]:
    """For reading, segments and levels come worst first. For diffing, they keep their places."""

    def scores(name: str) -> list[float]:
        return [rank(record, level) for level in record.segments[name].values() if not level.small]

    def segment(name: str) -> Segment:
        breakdown, is_horizon = record.breakdowns[name], name == record.data.columns.get("horizon")
        most, is_sorted = most_levels * (HORIZON_ROOM if is_horizon else 1), worst_first and not is_horizon
        grid = table(record, name, record.segments[name], breakdown.levels, most, worst_first=is_sorted)
        return Segment(label(name), breakdown.summary, grid, len(grid.rows) <= 6 or bool(scores(name)) or is_horizon)

    names = sorted(record.segments, key=lambda name: -max(scores(name), default=0) * worst_first)
    return [segment(name) for name in names]


def rank(record: Record, level: Level) -> float:
    """Higher is worse. Under a family, a level's deviance follows its mean, and says little of the model."""
    if (off := level.surely_off) is None:
        return record.score(level)
    return off + 1e-6 * abs(float(getattr(level, RATIO)) - 1)


def table(
    record: Record, name: str, found: Mapping[str, Level], total: int = 0, most: int = 100, *, worst_first: bool = False
) -> Grid:
    ranks = {name: (one.small, -(one.share if one.small else rank(record, one))) for name, one in found.items()}
    ranked = sorted(found, key=ranks.__getitem__)
    # A long list keeps its best level, which shows what the model can do.
    best = [level for level in ranked if not found[level].small][-1:] if most < len(ranked) == total else []
    chosen = dict.fromkeys([*ranked[: most - len(best)], *best])
    shown = list(chosen) if worst_first else [level for level in found if level in chosen]
    columns = _columns(record, found.values(), has_shares=name != record.data.columns.get("split"))
    names = (f"{label(text)} †" if found[text].small else label(text) for text in shown)
    rows = [[text, *(cell(found[key]) for cell in columns.values())] for text, key in zip(names, shown, strict=True)]
    listed = f"{len(rows)} of {total:,} levels are listed: the worst{', and the best' if best else ''}."
    notes = [listed] if total > len(rows) else []
    notes += ["† Too few rows to rank."] if any(found[level].small for level in chosen) else []
    whys = {"there is only one row" if found[key].rows == 1 else found[key].why for key in chosen if found[key].why}
    notes += [f"R² is undefined where {why}." for why in sorted(map(str, whys), reverse=True) if not record.loss.claim]
    return Grid([Column(label(name, 40), 29), *columns], rows, " ".join(notes)).without_empty_columns()


def _columns(record: Record, levels: Collection[Level], *, has_shares: bool) -> dict[Column, Callable[[Level], Cell]]:
    large = [level for level in levels if not level.small]
    longest, overall = max(map(record.score, large or levels), default=0) or 1, record.leading.value or 0

    def bar(level: Level) -> Bar:
        tone = "faint" if level.small else "high" if record.score(level) > 1.15 * overall else ""
        return Bar(words.number(record.score(level)), round(100 * min(record.score(level) / longest, 1)), tone)

    def metric(key: str) -> Callable[[Level], Cell]:
        return lambda level: values.with_unit(record, key, getattr(level, key, None))

    columns: dict[Column, Callable[[Level], Cell]] = {numeric("Rows", 9): lambda level: f"{level.rows:,}"}
    if record.loss.has_family:
        columns |= {numeric("Actual / expected", 16): _ratio, numeric("95% interval", 16): _ratio_interval}
        columns |= {numeric(record.metrics[key].label, 10): metric(key) for key in (record.loss.metric, "gini")}
    else:
        columns[Column(words.labelled(record.leading.label, record.leading.unit), 21, "bar")] = bar
    if "share_below" in record.main_metrics:
        columns[numeric("Actuals below", 14)] = metric("share_below")
    elif not record.loss.claim:
        columns[numeric("MAE", 10)] = lambda level: words.number(level.mae)
        columns[numeric("Bias", 10)] = lambda level: values.signed(values.beside(level.bias, level.rmse))
        columns[numeric("R²", 10)] = lambda level: "undefined" if level.r2 is None else words.r_squared(level.r2)
    if record.main_metrics[0] == "mase":
        columns[numeric("MASE", 9)] = metric("mase")
    columns[numeric("Error share", 11)] = lambda level: words.percent(level.share) if has_shares else ""
    columns[numeric("In interval", 11)] = lambda one: "" if one.coverage is None else words.percent(one.coverage / 100)
    own = [key for key, one in record.metrics.items() if one.scale == "own"][:MOST_OWN_METRICS]
    return columns | {numeric(label(record.metrics[key].label, 24), 15): metric(key) for key in own}


def _ratio(level: Level) -> Cell:
    if (ratio := getattr(level, RATIO, None)) is None:
        return "undefined"
    return Mark(f"{'▲' if ratio > 1 else '▼'} {ratio:,.2f}", "warn") if level.surely_off else f"{ratio:,.2f}"


def _ratio_interval(level: Level) -> str:
    return " to ".join(f"{end:,.2f}" for end in level.ratio_interval or ())


def worst_series(record: Record) -> Grid:
    """Left out when the entity is a segment whose every level is already shown."""
    entity = record.data.columns.get("entity") or ()
    name = " / ".join(entity)
    is_shown = name in record.breakdowns and record.breakdowns[name].levels <= len(record.worst_series) + 2
    return table(record, name, {} if is_shown else record.worst_series)
