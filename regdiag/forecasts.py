"""From a test set to one forecast of it, with only the columns and labels that its report may use."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from regdiag.causes.hindsight import hindsight_columns
from regdiag.causes.target_proxies import target_proxies
from regdiag.data import labels
from regdiag.data.category import Category
from regdiag.data.claims import claim_remarks, with_claim
from regdiag.data.expected_spread import with_expected_spread
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions, Rows
from regdiag.data.test_set import Edges, Forecast, GateColumn, TestSet
from regdiag.inputs.columns import FEW_NUMBERS
from regdiag.inputs.models.fitted import Fitted
from regdiag.inputs.spellings import spelling_remarks
from regdiag.privacy.labels import with_labels_withheld
from regdiag.stats.numeric import Ints, is_whole, more_distinct_than

# Fractions are measurements if they repeat too little to be judged one by one. Whole numbers may always be codes.
FEWEST_ROWS_A_CODE, ENOUGH_ROWS_A_CODE = 3, 30


def forecast_of(test_set: TestSet, name: str, edges: Edges, fitted: Fitted | None = None) -> Forecast:
    """`edges` says where to cut the gates' columns of measurements, if a baseline has settled that."""
    settings = test_set.settings
    rows = predicted_rows(test_set.rows, name, settings)
    scored = np.flatnonzero(np.isfinite(test_set.rows.forecasts[name]))
    splits = {label: predicted_rows(part, name, settings) for label, part in test_set.splits.items()}
    missing = test_set.unpredicted + len(test_set.rows) - len(rows)
    is_fitted = fitted and name == settings.predicted
    rows = with_claim(rows, settings.asked, settings.quantile, fitted.dispersion if fitted and is_fitted else None)
    splits = {label: replace(part, claim=rows.claim) for label, part in splits.items() if len(part)}
    forecast = Forecast(test_set, rows, missing, test_set.ignored, remarks=test_set.remarks, splits=splits)
    forecast = with_labels_withheld(_with_gate_levels(forecast, scored, edges))
    forecast = replace(forecast, remarks=(*forecast.remarks, *spelling_remarks(forecast)))
    forecast = _without_target_proxies(fitted.attached_to(forecast) if fitted else forecast)
    rows, remarks = with_expected_spread(forecast.rows)
    return replace(forecast, rows=rows, remarks=(*forecast.remarks, *claim_remarks(rows), *remarks))


def predicted_rows(rows: Rows, name: str, settings: Resolved) -> Predictions:
    if not (known := np.isfinite(rows.forecasts[name])).all():
        rows = rows.take(known)
        segments = {name: labels.used(category) for name, category in rows.segments.items()}
        categories = {name: labels.used(category) for name, category in rows.categories.items()}
        rows = replace(rows, segments=segments, categories=categories)
    shared: dict[str, Any] = {part.name: getattr(rows, part.name) for part in fields(Rows)} | {"forecasts": {}}
    predictions = Predictions(**shared, predicted=rows.forecasts[name])
    if name != settings.predicted:
        return predictions
    quantiles = {level: rows.forecasts[column] for level, column in (settings.quantile_columns or {}).items()}
    opposite = {round(1 - level, 9): values for level, values in quantiles.items()}
    central = (level for level in sorted(quantiles, reverse=True) if level < 0.5 and level in opposite)
    intervals = {round(100 - 200 * level, 6): (quantiles[level], opposite[level]) for level in central}
    if settings.lower and settings.upper and settings.coverage:
        intervals[settings.coverage] = rows.forecasts[settings.lower], rows.forecasts[settings.upper]
    return replace(predictions, quantiles=quantiles, intervals=intervals)


def _with_gate_levels(forecast: Forecast, scored: Ints, given: Edges) -> Forecast:
    """Every value is a level. Only measurements are cut into ranges: at the given edges, if there are any."""
    least = min((gate.min_rows for gate in forecast.settings.gates if gate.each), default=ENOUGH_ROWS_A_CODE)
    rows_a_code, edges = min(max(least, FEWEST_ROWS_A_CODE), ENOUGH_ROWS_A_CODE), {}

    def levels(name: str, column: GateColumn) -> Category:
        if (values := column.numbers) is None:
            return column.labels()
        is_measured = not is_whole(values) and more_distinct_than(values, max(FEW_NUMBERS, len(values) // rows_a_code))
        if name not in given and not is_measured:
            return column.labels()
        edges[name] = given.get(name) or labels.round_fifths(values)
        return labels.binned(values, edges[name])

    columns = forecast.test_set.gate_columns
    whole = {segment: labels.crossed([levels(*column) for column in columns[segment].items()]) for segment in columns}
    gated = {segment: category.take(scored) for segment, category in whole.items()}
    segments = {**forecast.rows.segments, **{segment: labels.used(category) for segment, category in gated.items()}}
    unpredicted = {segment: whole[segment].counts - gated[segment].counts for segment in whole}
    rows = replace(forecast.rows, gated=gated, segments=segments)
    return replace(forecast, rows=rows, unpredicted=unpredicted, edges=edges)


def _without_target_proxies(forecast: Forecast) -> Forecast:
    rows, settings = forecast.rows, forecast.settings
    exempt = {*(settings.features or ()), *settings.entity, settings.horizon}
    # What a fitted model takes in was known in time, whatever it is called.
    late = hindsight_columns(rows.without(rows.claim.features, "numbers", "categories"), settings.actual)
    found = late | target_proxies(rows)
    proxies = {name: why for name, why in found.items() if name not in exempt}
    ignored = {name: why for name, why in proxies.items() if name not in forecast.test_set.named}
    rows = rows.without(proxies, "numbers", "categories").without(ignored, "segments")
    return replace(forecast, rows=rows, ignored={**forecast.ignored, **ignored})
