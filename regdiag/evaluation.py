"""Running every analysis, and gathering the results in one record."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from regdiag import words
from regdiag.causes import find_causes
from regdiag.causes.target_proxies import target_proxies
from regdiag.checks.feature_shift import moved_features
from regdiag.checks.influence import describe_fit
from regdiag.data.rows import SMALLEST_GROUP, Predictions
from regdiag.data.test_set import Dataset
from regdiag.metrics.fingerprints import fingerprints
from regdiag.metrics.levels import as_one_level, worst_series
from regdiag.metrics.residuals import describe_residuals, residual_series, with_expected_spread
from regdiag.metrics.scores import Scores
from regdiag.metrics.terms import Terms
from regdiag.plots import accuracy, over_time, residuals
from regdiag.record.schema import DEFAULT_VERSION_LENGTH, Check, Data, Model, Plot, Record, hypothesis_plot
from regdiag.settings import COLUMN_ROLES, UNRECORDED, Settings
from regdiag.stats.lags import TimeSeries
from regdiag.stats.numeric import largest, varies
from regdiag.stats.quantiles import Distribution
from regdiag.version import VERSION

# With fewer rows, a passed check says little.
FEW_ROWS = 30
PlotsReady = Callable[[Mapping[str, Plot]], None]


def examined(dataset: Dataset) -> Dataset:
    """The dataset without columns that are the answer in disguise, and with the spread that its errors should have."""
    rows, settings = dataset.rows, dataset.settings
    exempt = {*(settings.features or ()), *settings.entity, settings.horizon}
    disguised = {name: why for name, why in target_proxies(rows).items() if name not in exempt}
    ignored = {name: why for name, why in disguised.items() if name not in dataset.named}
    rows, remarks = with_expected_spread(
        replace(
            rows,
            numbers={name: values for name, values in rows.numbers.items() if name not in disguised},
            categories={name: values for name, values in rows.categories.items() if name not in disguised},
            segments={name: values for name, values in rows.segments.items() if name not in ignored},
        )
    )
    return replace(dataset, rows=rows, ignored={**dataset.ignored, **ignored}, remarks=(*dataset.remarks, *remarks))


def analyse(scores: Scores, plots_ready: PlotsReady | None) -> Record:
    """`plots_ready` gets the plots early, so that they can be drawn meanwhile. A baseline has none, and needs none."""
    dataset, rows, settings = scores.dataset, scores.dataset.rows, scores.terms.settings
    distribution, sequence = Distribution(rows.residual, rows.weight), residual_series(rows.dated)
    plots = _standard_plots(scores, distribution, sequence) if plots_ready else {}
    plots_ready = plots_ready or (lambda plots: None)
    plots_ready(plots)
    # numpy works without the interpreter's lock, so on large tables the two halves run side by side.
    with ThreadPoolExecutor(1) as pool:
        checks = pool.submit(_run_checks, scores, sequence)
        causes = find_causes(rows)
        cause_plots = {hypothesis_plot(rank): plot for rank, plot in enumerate(causes.plots, 1)}
        plots_ready(cause_plots)
        data, (levels, level_shifts), measures = _describe_data(scores), scores.segments, scores.measures
    model = Model(
        name=settings.model or "model", version=settings.model_version or data.fingerprint[:DEFAULT_VERSION_LENGTH]
    )
    return Record(
        model=model,
        regdiag=VERSION,
        settings=_recorded(settings.but(model=model.name, model_version=model.version)),
        data=data,
        metrics=measures.metrics,
        checks=checks.result(),
        residuals=describe_residuals(rows, distribution, scores.sizes),
        segments=levels,
        breakdowns={name: table.breakdown(rows.unit) for name, table in scores.tables.items()},
        worst_series=worst_series(scores.terms),
        splits={
            label: as_one_level(Terms(part, settings))
            for label, part in dataset.splits.items()
            if len(part) >= SMALLEST_GROUP or not rows.confidential
        },
        moved_features=moved_features(rows),
        linear_fit=describe_fit(dataset.design, rows) if dataset.design else None,
        hypotheses=causes.hypotheses,
        searched=causes.searched,
        blocks=measures.shifts | level_shifts,
        plots=plots | cause_plots,
    )


def _run_checks(scores: Scores, sequence: TimeSeries | str) -> dict[str, Check]:
    # statsmodels takes longer to import than a small table takes to analyse, so the plots go out first.
    from regdiag.checks import CHECKS, Subject

    subject = Subject(scores.dataset.rows, scores.terms.settings, scores.blocks, sequence)
    with np.errstate(all="ignore"):  # A test that divides by zero is reported as undefined.
        return {check.__name__: check(subject) for check in CHECKS}


def _standard_plots(scores: Scores, distribution: Distribution, sequence: TimeSeries | str) -> dict[str, Plot]:
    rows, terms = scores.dataset.rows, scores.terms
    axis, worst = residuals.residual_axis(rows), largest(terms.size, min(10, len(rows) // 50 + 1))
    plots = {
        "actual_predicted": accuracy.actual_against_predicted(rows, worst),
        "tolerance": accuracy.tolerance_curve(terms, scores.sizes),
        "heat_map": accuracy.error_heat_map(terms),
        "residual_fitted": residuals.against_fitted(rows, axis, worst),
        "qq": residuals.quantile_quantile(rows, distribution),
        "residual_order": residuals.in_order(rows.dated, axis, worst[worst < len(rows.dated)]),
        "histogram": residuals.histogram(rows, axis, distribution),
        "autocorrelation": over_time.autocorrelation_function(rows, sequence),
        "rolling_r2": over_time.rolling_fit(rows.dated, terms.settings.window),
    }
    return {name: plot for name, plot in plots.items() if plot}


def _describe_data(scores: Scores) -> Data:
    dataset, rows = scores.dataset, scores.dataset.rows
    fingerprint, test_fingerprint = fingerprints(dataset, scores.blocks)
    columns = {role: getattr(dataset.settings, role) or None for role in (*COLUMN_ROLES, "entity")}
    return Data(
        rows=len(rows),
        rows_dropped=dataset.missing_actuals + dataset.missing_predictions,
        missing_actuals=dataset.missing_actuals,
        missing_predictions=dataset.missing_predictions,
        set_aside=dict(dataset.set_aside),
        columns=columns
        | {"segments": tuple(scores.tables), "features": tuple(sorted({*rows.numbers, *rows.categories}))},
        ignored=dict(sorted(dataset.ignored.items())),
        withheld={name: why for name, why in sorted(dataset.withheld.items()) if name not in dataset.ignored},
        period=_period(rows.dated),
        many_zeros=rows.is_sparse_counts,
        remarks=(*dataset.remarks, *cautions(scores)),
        fingerprint=fingerprint,
        test_fingerprint=test_fingerprint,
    )


def _period(rows: Predictions) -> tuple[str, str] | None:
    """In a confidential report only the months, since the first and last times belong to single rows."""
    if rows.time is None or (rows.confidential and not rows.time.is_calendar):
        return None
    first, last = (rows.time.label(row)[: 7 if rows.confidential else None] for row in (0, len(rows) - 1))
    return first, last


def _recorded(settings: Settings) -> dict[str, Any]:
    values = settings.model_dump(mode="json", exclude=UNRECORDED)
    if settings.confidential:
        values["where"] = {name: ["(withheld)"] for name in settings.where}
    return values | {"train": settings.train and PurePath(settings.train).name}


def cautions(scores: Scores) -> Iterator[str]:
    rows = scores.dataset.rows
    if len(rows) < FEW_ROWS:
        yield f"With {words.count(len(rows), 'row')}, only gross faults can show."
    if len(rows) >= 8 and varies(rows.predicted) and not rows.confidential:
        squares = (rows.predicted - rows.predicted.mean()) ** 2
        if (share := float(squares.max() / squares.sum())) > 0.5:
            row = words.shorten(rows.name(int(np.argmax(squares))), 40)
            yield (
                f"One row ({row}) holds {words.percent(share)} of the variation in the predictions, so R² rests on it."
            )
    naive = scores.measures.metrics["relative_mae"]
    if naive.value and (naive.low or 0) > 1 and not rows.is_sparse_counts:
        yield f"MAE is {words.number(naive.value)} times that of simply repeating the last known actual."
    if unlisted := len(rows.segments) - len(scores.tables):
        yield f"{words.count(unlisted, 'more column')} with an evener error could be segments; name any with --segment."
