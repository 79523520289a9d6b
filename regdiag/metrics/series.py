"""Metrics that give each series one vote, whatever its scale (Hyndman and Koehler, 2006)."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.metrics.builtin import KNOWN_ACTUALS, SERIES, mean_of
from regdiag.metrics.definition import Definition, Formula, Need, Parameter
from regdiag.metrics.survey import SeriesSums
from regdiag.metrics.terms import Facts, Sums, Terms, size, square
from regdiag.record.schema import Metric
from regdiag.stats.numeric import Floats, ratio

# From the sums of each series and its naive errors in training, its score: NaN if it has none.
Score = Callable[[SeriesSums, Floats | None], Floats]
SCALE = Need(lambda facts: facts.naive_errors is not None, "there is no training table (--train) with these series")
SEASON = Parameter("the season or the training table", lambda settings: settings.history)
KEYS = "mase", "rmsse", "beats_naive"


def _over(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def _mase(sums: SeriesSums, naive: Floats | None) -> Floats:
    return _over(sums.size, sums.weight * (np.nan if naive is None else naive[0]))


def _rmsse(sums: SeriesSums, naive: Floats | None) -> Floats:
    return np.sqrt(_over(sums.square, sums.weight * (np.nan if naive is None else naive[1])))


def _beats_naive(sums: SeriesSums, naive: Floats | None) -> Floats:
    return np.where(sums.followed > 0, sums.followed_size < sums.naive_size * (1 - 1e-9), np.nan)


def _series(facts: Facts) -> SeriesSums:
    assert facts.survey.series
    return facts.survey.series


def _averaged(score: Score, part: Callable[[Terms], Floats | float]) -> Formula:
    """A row's term is its series' score times `part`, whose mean there is 1. So blocks give the right interval."""

    def vote(terms: Terms) -> Floats:
        sums = _series(terms.facts)
        return (ratio(1, sums.weight) * np.isfinite(score(sums, terms.facts.naive_errors)))[terms.rows.entities.codes]

    def term(terms: Terms) -> Floats:
        scores = np.nan_to_num(score(_series(terms.facts), terms.facts.naive_errors))
        return np.asarray(scores[terms.rows.entities.codes] * part(terms) * vote(terms))

    return mean_of(term, vote)


def _part_of_size(terms: Terms) -> Floats:
    sums = _series(terms.facts)
    return size(terms) * ratio(sums.weight, sums.size)[terms.rows.entities.codes]


def _part_of_root(terms: Terms) -> Floats:
    """The root's tangent."""
    sums = _series(terms.facts)
    return (1 + square(terms) * ratio(sums.weight, sums.square)[terms.rows.entities.codes]) / 2


def _of_rows(score: Score, times: float = 1) -> Callable[[Predictions], float]:
    def value(rows: Predictions) -> float:
        scores = score(SeriesSums.of(rows, rows.last_known), rows.training.naive_errors if rows.training else None)
        return times * float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan

    return value


def _left_out(score: Score, why: str) -> Callable[[Sums], str | None]:
    def note(sums: Sums) -> str | None:
        series = _series(sums.facts)
        count = np.count_nonzero(np.isnan(score(series, sums.facts.naive_errors)) & (series.weight > 0))
        return f"without {words.count(int(count), 'series', 'series')} {why}" if count else None

    return note


def _scaled(label: str, error: str, score: Score, part: Callable[[Terms], Floats]) -> Definition:
    return Definition(
        label,
        "ratio",
        "lower",
        f"each series' {error} over that of the seasonal naive forecast in training",
        _averaged(score, part),
        (*SERIES, SCALE),
        "no series varies over a season in the training table",
        _left_out(score, "whose training rows are too few or do not vary"),
        gloss="scaled error",
        parameter=SEASON,
        of_rows=_of_rows(score),
    )


SERIES_METRICS = {
    "mase": _scaled("MASE", "MAE", _mase, _part_of_size),
    "rmsse": _scaled("RMSSE", "RMSE", _rmsse, _part_of_root),
    "beats_naive": Definition(
        "Beats naive",
        "percent",
        "higher",
        "series whose MAE is below that of repeating the last known actual",
        _averaged(_beats_naive, lambda terms: 1),
        (*SERIES, KNOWN_ACTUALS),
        note=_left_out(_beats_naive, "whose last known actual is not given"),
        gloss="of the series",
        of_rows=_of_rows(_beats_naive, 100),
    ),
}


def series_metrics(settings: Resolved, required: Collection[str]) -> dict[str, Definition]:
    has_series = settings.entity or settings.horizon or (settings.time and settings.history)
    wanted = {*required, *(KEYS if settings.entity else KEYS[:2] if has_series else ())}
    return {key: one for key, one in SERIES_METRICS.items() if key in wanted}


def panel_cards(rows: Predictions, metrics: Mapping[str, Metric]) -> tuple[str, ...]:
    """Figures that the largest series cannot rule, or none for a table that is no panel."""
    if rows.entity is None or not rows.is_series or np.count_nonzero(rows.entity.counts) < 2:
        return ()
    wanted: tuple[str, ...] = "mase", "rmsse", "relative_mae", "beats_naive", "wape", "bias_pct", "smape"
    # With many zeros, whatever rests on absolute errors rewards a forecast that is too low.
    wanted = ("rmsse", "bias_pct") if rows.is_sparse_counts else wanted
    known = [key for key in wanted if key in metrics and metrics[key].value is not None]
    known = [key for key in known if key not in ("relative_mae", "wape") or "mase" not in known]
    return tuple([*known, "rmse", "bias", "r2"][:4])
