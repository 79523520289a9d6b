"""The metrics of one report: ours, one for each tolerance, and the team's own."""

import hashlib
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError
from regdiag.metrics.builtin import METRICS, mean_of, within
from regdiag.metrics.claimed import claimed_metrics
from regdiag.metrics.definition import Definition, Parameter
from regdiag.metrics.series import series_metrics
from regdiag.metrics.terms import Count, Terms
from regdiag.plugins import Plugin
from regdiag.privacy.disclosure import shown_parameter
from regdiag.record.schema import Level
from regdiag.rules import WITHIN
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Mask
from regdiag.stats.quantiles import Distribution

ROUND_VALUES = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])
# A plug-in's values on these stand for its definition, which no comment or new name then changes.
PROBE = np.array([0.03, 0.4, 0.9, 1, 2, 3, 7, 10, 25, 60, 100, 450, 1e3, 2e4, 1e5, 3e6])


def definitions(settings: Resolved, tolerances: Iterable[str]) -> dict[str, Definition]:
    own = {plugin.key for plugin in settings.plugins}
    required = (key for key in settings.asked.required_metrics if key not in own)
    found = claimed_metrics(settings.claim, bool(settings.claim.family or settings.asked.family), required)
    found |= (
        series_metrics(settings, {*settings.asked.required_metrics} - own)
        | METRICS
        | {WITHIN + tolerance: within(tolerance, settings.unit) for tolerance in tolerances}
    )
    for plugin in settings.plugins:
        if plugin.key in {*found, *Level.model_fields, *dir(Level)} or plugin.key.startswith((WITHIN, "_")):
            raise InputError(f'The name "{plugin.key}" is taken. Give that metric\'s function another.')
        found[plugin.key] = _from_plugin(plugin)
    return found


def required_tolerances(settings: Settings) -> list[str]:
    return [key.removeprefix(WITHIN) for key in settings.required_metrics if key.startswith(WITHIN)]


def with_defaults(settings: Resolved, sizes: Distribution) -> Resolved:
    """With the tolerances and Huber's δ that suit these errors, where none are given."""
    typical = [_round_value(float(size)) for size in sizes.quantile([0.5, 0.75, 0.9]) if size > 0] or [0]
    given = {*(settings.tolerances or (f"{size:.15g}" for size in typical)), *required_tolerances(settings.asked)}
    tolerances = sorted(given, key=lambda name: (name.endswith("%"), float(name.removesuffix("%"))))
    delta = shown_parameter(float(sizes.quantile(0.85)), settings.asked)
    return replace(settings, tolerances=tuple(tolerances), huber_delta=settings.huber_delta or delta or None)


def _round_value(size: float) -> float:
    candidates = ROUND_VALUES * 10.0 ** math.floor(math.log10(size))
    return float(f"{candidates[np.argmin(np.abs(np.log(candidates / size)))]:.2g}")


def _from_plugin(plugin: Plugin) -> Definition:
    def per_row(terms: Terms) -> Floats:
        actual, predicted = terms.rows.actual, terms.rows.predicted
        values, first = _called(plugin, actual, predicted), _called(plugin, actual[:3], predicted[:3])
        if not np.allclose(values[:3], first, rtol=1e-6, atol=0, equal_nan=True):
            raise InputError(f'The metric "{plugin.key}" must give each row a value that no other row changes.')
        return values

    def is_unusable(terms: Terms) -> Mask:
        return np.isnan(per_row(terms))

    return Definition(
        plugin.label,
        "own",
        plugin.better,
        f"your own metric, {plugin.key}",
        mean_of(per_row),
        undefined=lambda sums: f"it is not a finite number in {words.count(int(sums[Count(is_unusable)][0]), 'row')}",
        parameter=Parameter("its definition", lambda settings: _behaviour(plugin)),
        unit=plugin.unit,
        negative=lambda terms: per_row(terms) < 0,
    )


def _called(plugin: Plugin, actual: Floats, predicted: Floats) -> Floats:
    """On copies, which the function may change. A value that cannot be summed is NaN."""
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(plugin(actual.copy(), predicted.copy()), dtype=np.float64)
    except Exception as error:  # The team's code may raise anything.
        raise InputError(f'The metric "{plugin.key}" failed: {error!r}. It gets two numpy arrays.') from error
    if values.shape != actual.shape:
        raise InputError(f'The metric "{plugin.key}" must return one value for each row. regdiag takes their mean.')
    return np.where(np.abs(values) < 1e150, values, np.nan)


def _behaviour(plugin: Plugin) -> str | None:
    actual = np.repeat(np.append(PROBE, -PROBE[::4]), 9)
    predicted = actual * np.resize([0.1, 0.6, 0.85, 0.97, 1, 1.04, 1.2, 1.7, 8], len(actual))
    with suppress(InputError):  # It may be defined only on values like the table's.
        values = " ".join(f"{value:z.5g}" for value in _called(plugin, actual, predicted))
        return hashlib.sha256(values.encode()).hexdigest()[:8]
    return None
