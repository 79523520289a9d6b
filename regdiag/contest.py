"""From a table with several columns of predictions to their leaderboard. The table is read and prepared once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regdiag import words
from regdiag.data.claims import with_claim
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.data.test_set import TestSet
from regdiag.errors import InputError
from regdiag.forecasts import forecast_of, predicted_rows
from regdiag.inputs.names import quantile_in_name
from regdiag.inputs.prepare import with_whole_quantiles
from regdiag.inputs.quantiles import is_empty, with_quantiles
from regdiag.inputs.roles import free_columns, guess, spelled_as_in, with_actual
from regdiag.metrics.scores import Scores
from regdiag.pipeline import Read, review
from regdiag.plots import ranking as ranking_plots
from regdiag.privacy.disclosure import shown_period
from regdiag.record.leaderboard import Leaderboard, Standing
from regdiag.record.schema import Record, hypothesis_plot
from regdiag.review import ranking
from regdiag.stats.numeric import Ints
from regdiag.version import VERSION

MOST_MODELS, MOST_SEGMENTS, LEADING_CAUSES = 100, 4, 3
BESIDE = """
    pinball deviance d2 actual_over_expected gini mase rmsse relative_mae beats_naive rmse mae wape r2 bias_pct
""".split()


@dataclass(frozen=True)
class Contest:
    read: Read
    # For each model, the same rows under its own settings.
    test_sets: dict[str, TestSet]

    @staticmethod
    def of(read: Read, named: Sequence[str]) -> "Contest":
        each = _each_model(read, named)
        settings = next(iter(each.values()))
        ends = tuple(name for one in each.values() for name in one.targets[1:] if name not in each)
        shared = read.test_set(replace(settings, rivals=(*list(each)[1:], *read.settings.rivals), rival_quantiles=ends))
        own = "predicted", "quantile", "quantile_columns", "lower", "upper", "coverage", "rivals"
        test_sets = {}
        for name, one in each.items():
            settings = replace(shared.settings, model=name, **{field: getattr(one, field) for field in own})
            test_sets[name] = replace(shared, settings=settings, rows=with_whole_quantiles(shared.rows, settings))
        return Contest(read, test_sets)

    @cached_property
    def _common(self) -> Ints:
        is_known = np.logical_and.reduce(
            [np.isfinite(one.rows.forecasts[name]) for name, one in self.test_sets.items()]
        )
        if np.count_nonzero(is_known) < next(iter(self.test_sets.values())).rows.smallest_group:
            raise InputError(
                "Too few rows are predicted by every model. Name those to compare by repeating --predicted."
            )
        return np.flatnonzero(is_known)

    @cached_property
    def _scores(self) -> tuple[str, dict[str, Scores]]:
        """The ranking metric, and each model's figures on the rows that all predict, best first."""
        (first, test_set), *_ = self.test_sets.items()
        is_whole = len(self._common) == len(test_set.rows)
        common = {
            name: one if is_whole else replace(one, rows=one.rows.take(self._common), gate_columns={})
            for name, one in self.test_sets.items()
        }
        base = forecast_of(replace(common[first], gate_columns={}), first, {})
        named = [*test_set.settings.named_segments, test_set.settings.horizon]
        segments = sorted(
            base.rows.segments, key=lambda name: (name not in named, len(base.rows.segments[name].labels))
        )
        segments = [
            name for name in segments if name in named or len(base.rows.segments[name].labels) <= ranking.MOST_LEVELS
        ]
        shown = {name: base.rows.segments[name] for name in segments[: max(MOST_SEGMENTS, len(named))]}
        shared, forecasts = replace(base.rows, segments=shown, numbers={}, categories={}), {}
        for name, one in common.items():
            bare = replace(one.rows, segments={}, numbers={}, categories={})
            own = with_claim(predicted_rows(bare, name, one.settings), one.settings.asked, one.settings.quantile, None)
            forecasts[name] = replace(base, test_set=one, rows=shared.with_predictions_of(own, slice(None)))
        key, plugins = (
            _ranking_metric([one.rows for one in forecasts.values()], test_set.settings),
            test_set.settings.plugins,
        )
        coverages = sorted({f"coverage_{size:g}" for one in forecasts.values() for size in one.rows.claim.coverages})
        only = (key, *BESIDE, *coverages, *(plugin.key for plugin in plugins))
        scores = {name: Scores(one, replace(one.settings, gates=()), only) for name, one in forecasts.items()}
        return key, dict(sorted(scores.items(), key=lambda pair: pair[1].measures.metrics[key].value or 0))

    @cached_property
    def best(self) -> Record:
        return review(self.read.case(self.test_sets[next(iter(self._scores[1]))]))

    def _gated(self, name: str) -> Record | None:
        if not self.test_sets[name].settings.gates:
            return None
        if name == next(iter(self._scores[1])):
            return self.best
        case = self.read.case(self.test_sets[name])
        return review(replace(case, evaluation=replace(case.evaluation, depth="gates")))

    def _standings(self) -> list[Standing]:
        key, scores = self._scores
        values = {name: one.measures.metrics[key].value or 0 for name, one in scores.items()}
        best, standings = next(iter(scores)), []
        margins, wins = ranking.margins(scores, key, best), ranking.wins(scores, key)
        for name, one in scores.items():
            gap, margin, gated, test_set = (
                values[name] - values[best],
                margins[name],
                self._gated(name),
                self.test_sets[name],
            )
            failed = (gate for gate in gated.gates if gate.passed is False and not gate.warn_only) if gated else ()
            standings.append(
                Standing(
                    name=name,
                    rank=1 + sum(other < values[name] for other in values.values()),
                    tied_with_best=margin is None or gap <= margin,
                    gap=gap,
                    low=None if margin is None else gap - margin,
                    high=None if margin is None else gap + margin,
                    wins=wins[name],
                    passed=gated.passed if gated else None,
                    failed_gates=tuple(gate.rule + (f" in each {gate.each}" if gate.each else "") for gate in failed),
                    missing_predictions=test_set.unpredicted + int((~np.isfinite(test_set.rows.forecasts[name])).sum()),
                    metrics={at: metric for at, metric in one.measures.metrics.items() if at != "abs_bias"},
                )
            )
        return standings

    @cached_property
    def leaderboard(self) -> Leaderboard:
        (key, scores), standings, best = self._scores, self._standings(), self.best
        first = next(iter(scores.values()))
        rows, settings, causes = first.forecast.rows, first.given, best.hypotheses[:LEADING_CAUSES]
        plots = {"ranking": ranking_plots.gaps(standings, key), "horizon_error": ranking_plots.by_horizon(scores, key)}
        plots |= {name: best.plots.get(name) for name in ("forecast", *map(hypothesis_plot, range(1, len(causes) + 1)))}
        return Leaderboard(
            name=self.read.settings.model,
            regdiag=VERSION,
            ranked_by=key,
            actual=settings.actual,
            rows=len(rows),
            series=int(np.count_nonzero(rows.entity.counts)) if rows.entity else None,
            period=shown_period(rows.dated),
            remarks=tuple(self._remarks(key, standings)),
            models=tuple(standings),
            horizon=settings.horizon or None,
            leaders=ranking.leaders(scores, key),
            hypotheses=tuple(one.model_copy(update={"correction": None}) for one in causes),
            plots={name: plot for name, plot in plots.items() if plot},
            paper=settings.asked.paper,
        )

    def _remarks(self, key: str, standings: Sequence[Standing]) -> Iterator[str]:
        test_set = next(iter(self.test_sets.values()))
        aside = {
            "without an actual": test_set.missing_actuals,
            **{f"({why})": rows for why, rows in test_set.set_aside.items()},
        }
        aside["that some model does not predict"] = test_set.unpredicted + len(test_set.rows) - len(self._common)
        if parts := [f"{words.count(rows, 'row')} {why}" for why, rows in aside.items() if rows]:
            yield f"Left out: {words.listing(parts, most=12)}."
        yield from test_set.remarks
        if empty := [
            f'"{name}"'
            for name in free_columns(self.read.table, test_set.settings)
            if is_empty(self.read.table, name) and not quantile_in_name(name)
        ]:
            yield f"Not ranked, as they hold no value: {words.listing(empty)}."
        if standings[0].low is None:
            yield "There are too few rows or windows to tell a gap from noise, so all count as tied."
        if key == "rmse" and test_set.rows.is_series and test_set.rows.entity is not None:
            yield "RMSE gives the largest series the most say. Give the history with --train to rank by MASE."
        if note := standings[0].metrics[key].note:
            yield f"{words.sentence(standings[0].metrics[key].label)}: {note}."


def _each_model(read: Read, named: Sequence[str]) -> dict[str, Resolved]:
    """The settings of each, with its own quantiles."""
    read.table.require_rows()
    table, settings = read.table, spelled_as_in(read.table, read.settings)
    names = list(dict.fromkeys(table.require(name, "--predicted") for name in named))
    if settings.lower:
        raise InputError("One interval cannot belong to every model. Name its columns as ETS-lo-80 and ETS-hi-80.")
    actual = with_actual(
        table, replace(settings, predicted=names[0], rivals=(*names[1:], *settings.rivals)) if names else settings
    ).actual
    settings = replace(settings, actual=actual)
    names = names or guess(table, settings).predictions(actual)
    if not 2 <= len(names) <= MOST_MODELS or actual in names:
        found = (
            f"{words.count(len(names), 'column')} of predictions ({words.listing(names)})"
            if names
            else "no predictions"
        )
        raise InputError(
            f'{table.source} has {found} for "{actual}". Name from 2 to {MOST_MODELS} others by repeating --predicted.'
        )
    free, typed = [name for name in free_columns(table, settings) if name not in names], settings.quantile_columns

    def own(name: str) -> Resolved:
        is_theirs = typed and not any(column.startswith(name) for column in typed.values())
        return with_quantiles(
            table, replace(settings, predicted=name, quantile_columns=None if is_theirs else typed), free, True
        )

    return {name: own(name) for name in names}


def _ranking_metric(every: Sequence[Predictions], settings: Resolved) -> str:
    asked, rows = settings.asked, every[0]
    if (
        (asked.quantile or asked.quantile_columns)
        and len({one.claim.levels for one in every}) == 1
        and rows.claim.levels
    ):
        return "pinball"
    if (
        all(one.claim.family and not one.claim.impossible for one in every)
        and len({one.claim.title for one in every}) == 1
    ):
        return "deviance"
    naive = rows.training.naive_errors if rows.training else None
    return "mase" if naive is not None and np.isfinite(naive[0][rows.entities.counts > 0]).any() else "rmse"
