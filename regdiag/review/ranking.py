"""Several forecasts of the same rows, in order: which are tied with the best, and who leads where."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from regdiag.data.rows import Predictions
from regdiag.metrics.blocks import FEWEST_BLOCKS, window_blocks
from regdiag.metrics.scores import Scores
from regdiag.record.leaderboard import Lead
from regdiag.review.changes import margin_of
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, steady

FALSE_ALARM = 0.05
MOST_LEVELS = 12


def margins(scores: Mapping[str, Scores], key: str, best: str) -> dict[str, float | None]:
    """How far each may lie behind the best by chance. Any of them could have come first, so every pair counts."""

    def shifts(name: str) -> dict[str, Floats]:
        return {way: np.array(found[key]) for way, found in scores[name].measures.shifts.items() if key in found}

    if (windows := window_blocks(scores[best].forecast.rows)) and math.prod(windows) < FEWEST_BLOCKS:
        return dict.fromkeys(scores)
    chance = FALSE_ALARM / math.comb(len(scores), 2)
    return {name: margin_of(shifts(best), shifts(name), paired=True, chance=chance) for name in scores}


def wins(scores: Mapping[str, Scores], key: str) -> dict[str, float | None]:
    """Models that tie in a series share it."""
    every = [one.forecast.rows for one in scores.values()]
    if (entity := every[0].entity) is None or np.count_nonzero(entity.counts) < max(2, every[0].smallest_group):
        return dict.fromkeys(scores)

    def by_series(rows: Predictions) -> Floats:
        errors = np.abs(rows.residual) ** (2 if key == "rmse" else 1)
        values = rows.pinball() if key == "pinball" else rows.losses() if key == "deviance" else errors
        return steady(sums(entity.codes, values if rows.weight is None else values * rows.weight, len(entity.labels)))

    losses = np.array([by_series(rows) for rows in every])[:, entity.counts > 0]
    is_best = losses == losses.min(axis=0)
    return dict(zip(scores, (100 * (is_best / is_best.sum(axis=0)).mean(axis=1)).tolist(), strict=True))


def leaders(scores: Mapping[str, Scores], key: str) -> dict[str, dict[str, Lead]]:
    first, names = next(iter(scores.values())), list(scores)

    def leads(segment: str) -> Iterator[tuple[str, Lead]]:
        table, values = (
            first.table(("segment", segment)),
            np.array([one.by_level(("segment", segment), key) for one in scores.values()]),
        )
        largest = np.argsort(-table.sums.rows, kind="stable")[: None if segment == first.given.horizon else MOST_LEVELS]
        for code in np.sort(largest):
            if np.isfinite(values[:, code]).all() and table.sums.rows[code] >= first.forecast.rows.smallest_group:
                best, second = np.argsort(values[:, code], kind="stable")[:2]
                places = {"best": names[best], "value": values[best, code], "second": names[second]}
                yield (
                    table.labels[code],
                    Lead(rows=int(table.sums.rows[code]), second_value=values[second, code], **places),
                )

    return {segment: found for segment in first.tables if (found := dict(leads(segment)))}
