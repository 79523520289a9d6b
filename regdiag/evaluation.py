"""Every analysis of one forecast, gathered in a record."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from regdiag import words
from regdiag.causes.search import Causes, find_causes
from regdiag.checks import run_checks
from regdiag.checks.feature_shift import moved_features
from regdiag.checks.influence import describe_fit
from regdiag.checks.subject import Subject
from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.metrics.claimed import cards
from regdiag.metrics.fingerprints import fingerprints
from regdiag.metrics.residuals import residual_series
from regdiag.metrics.scores import Scores
from regdiag.metrics.series import panel_cards
from regdiag.plots import accuracy, claims, forecasts, over_time, residuals
from regdiag.privacy.disclosure import shown_period
from regdiag.record.schema import DEFAULT_VERSION_LENGTH, Check, Data, Headroom, Level, Model, Objective, Plot, Record
from regdiag.settings import COLUMN_ROLES
from regdiag.stats.lags import TimeSeries
from regdiag.stats.numeric import Ints, fraction, thinned, varies
from regdiag.version import VERSION

# With fewer rows, a passed check says little.
FEW_ROWS = 30
# With fewer rows the checks mostly import, which would only hold up the search and its figures.
SIDE_BY_SIDE = 200_000


@dataclass(frozen=True)
class Evaluation:
    """Each part is worked out when it is first asked for, so a baseline gets no plots."""

    scores: Scores
    # Gates need only the figures and the checks that they name, and a baseline also its hypotheses.
    depth: Literal["gates", "hypotheses", "all"] = "all"

    @cached_property
    def _series(self) -> TimeSeries | str:
        return residual_series(self.scores.forecast.rows.dated)

    @cached_property
    def _checks(self) -> Future[dict[str, Check]]:
        """numpy works without the interpreter's lock, so on large tables the checks run beside the search."""
        subject = Subject(self.scores.forecast.rows, self.scores.given.asked, self.scores.own_blocks(), self._series)
        return ThreadPoolExecutor(1).submit(run_checks, subject)

    @cached_property
    def causes(self) -> Causes:
        if self.depth == "gates":
            return Causes((), {}, "", None, Headroom())
        if len((forecast := self.scores.forecast).rows) > SIDE_BY_SIDE:
            _ = self._checks
        return find_causes(
            forecast.rows, forecast.withheld.keys() | forecast.renamed.values(), is_brief=self.depth != "all"
        )

    @cached_property
    def plots(self) -> dict[str, Plot]:
        rows, facts = self.scores.forecast.rows, self.scores.facts
        axis, worst = residuals.residual_axis(rows), facts.survey.worst.positions[: len(rows) // 50 + 1]
        ordered = np.sort(residuals.plotted(rows))
        plots = self._accuracy_plots(worst) | {
            "residual_fitted": residuals.against_fitted(rows, axis, worst),
            "qq": residuals.quantile_quantile(rows, ordered),
            "residual_order": residuals.in_order(rows.dated, axis, worst[worst < len(rows.dated)]),
            "histogram": residuals.histogram(rows, axis, ordered, facts.survey.residuals),
            "autocorrelation": over_time.autocorrelation_function(rows, self._series),
            "rolling_r2": over_time.rolling_fit(rows.dated, facts.settings.asked.window),
        }
        plots |= forecasts.over_time(rows) | forecasts.by_horizon(self.scores)
        return {name: plot for name, plot in plots.items() if plot}

    def _accuracy_plots(self, worst: Ints) -> dict[str, Plot | None]:
        """Three that suit the claim. A scatter of small counts is only stripes."""
        rows, plots = self.scores.forecast.rows, dict[str, Plot | None]()
        if shape := rows.claim.shape:
            plots = {"by_tenth": claims.by_tenth(rows), "lorenz": claims.lorenz(rows), "counts": claims.counts(rows)}
            plots["by_level"] = claims.by_level(self.scores.segments)
        if not shape or (not plots["counts"] and rows.actual.min() > 0):
            plots["actual_predicted"] = accuracy.actual_against_predicted(rows, worst)
        if rows.claim.levels:
            plots["reliability"] = claims.reliability(rows)
        if not rows.claim.family or self.scores.given.asked.tolerances:
            plots["tolerance"] = accuracy.tolerance_curve(self.scores)
        return plots if shape or rows.claim.levels else plots | {"heat_map": accuracy.error_heat_map(rows)}

    @cached_property
    def record(self) -> Record:
        """Of the plots, it has only those of the hypotheses."""
        scores, forecast, rows = self.scores, self.scores.forecast, self.scores.forecast.rows
        settings, causes, data = scores.facts.settings, self.causes, _data(scores)
        version = settings.asked.model_version or data.fingerprint[:DEFAULT_VERSION_LENGTH]
        return Record(
            model=Model(name=settings.model, version=version),
            regdiag=VERSION,
            settings=settings.recorded() | {"model_version": version},
            data=data,
            loss=Objective(
                metric=rows.loss.metric,
                name=rows.loss.name,
                claim=rows.claim.title,
                cards=cards(rows.claim) or panel_cards(rows, scores.measures.metrics),
            ),
            metrics=scores.measures.metrics,
            checks=self._checks.result()
            if self.depth != "gates" or any(not gate.metric for gate in settings.gates)
            else {},
            residuals=scores.residuals,
            segments=scores.segments,
            breakdowns={
                name: table.breakdown(rows.unit, scores.segments[name]) for name, table in scores.tables.items()
            },
            worst_series=scores.worst_series,
            splits={label: _as_one_level(scores, part) for label, part in forecast.splits.items()},
            moved_features=moved_features(rows),
            linear_fit=describe_fit(forecast.design, rows) if forecast.design else None,
            hypotheses=causes.hypotheses,
            headroom=causes.headroom,
            slices=causes.slices,
            searched=causes.searched,
            blocks=scores.shifts,
            plots=causes.plots,
        )


def _as_one_level(scores: Scores, rows: Predictions) -> Level:
    rows = replace(rows, segments={"all": Category(np.zeros(len(rows), np.int8), ("all",))})
    return Scores(replace(scores.forecast, rows=rows), scores.facts.settings).segments["all"]["all"]


def _data(scores: Scores) -> Data:
    forecast, test_set, rows = scores.forecast, scores.forecast.test_set, scores.forecast.rows
    columns = {role: getattr(forecast.settings, role) or None for role in (*COLUMN_ROLES, "entity")}
    digests = fingerprints(scores)
    return Data(
        rows=len(rows),
        rows_dropped=test_set.missing_actuals + forecast.missing_predictions,
        missing_actuals=test_set.missing_actuals,
        missing_predictions=forecast.missing_predictions,
        set_aside=dict(test_set.set_aside),
        columns=columns
        | {"segments": tuple(scores.tables), "features": tuple(sorted({*rows.numbers, *rows.categories}))},
        ignored=dict(sorted(forecast.ignored.items())),
        withheld={name: why for name, why in sorted(forecast.withheld.items()) if name not in forecast.ignored},
        period=shown_period(rows.dated),
        step=forecast.settings.step,
        utc_offsets=None
        if rows.time is None or rows.time.utc_offset is None
        else tuple(np.unique(thinned(rows.time.utc_offset[: rows.time.dated])).tolist()),
        many_zeros=rows.is_sparse_counts,
        unmatched=dict(test_set.unmatched),
        remarks=(*forecast.remarks, *_cautions(scores)),
        fingerprint=digests.whole,
        test_fingerprint=digests.test,
        pairing=digests.pairing,
    )


def _cautions(scores: Scores) -> Iterator[str]:
    rows = scores.forecast.rows
    if len(rows) < FEW_ROWS:
        yield f"With {words.count(len(rows), 'row')}, only gross faults can show."
    if len(rows) >= 8 and varies(rows.predicted) and rows.smallest_group == 1:
        squares = (rows.predicted - rows.predicted.mean()) ** 2
        if (share := fraction(squares.max(), squares.sum())) > 0.5:
            row, held = words.shorten(rows.name(int(np.argmax(squares))), 40), words.percent(share)
            yield f"One row ({row}) holds {held} of the variation in the predictions, so R² rests on it."
    naive = scores.measures.metrics["relative_mae"]
    if naive.value and (naive.low or 0) > 1 and not rows.is_sparse_counts and not rows.claim.quantile:
        yield f"MAE is {words.number(naive.value)} times that of simply repeating the last known actual."
    if unlisted := len(rows.segments) - len(scores.tables):
        yield f"{words.count(unlisted, 'more column')} with an evener error could be segments; name any with --segment."
