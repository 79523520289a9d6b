"""The metrics of the whole table, each with its interval or the reason why it is undefined."""

import math
from dataclasses import dataclass

import numpy as np

from regdiag import words
from regdiag.catalog import METRICS, WITHIN, kind_of
from regdiag.data.rows import SMALLEST_GROUP
from regdiag.metrics.blocks import Blocks
from regdiag.metrics.definitions import FORMULAS, evaluate
from regdiag.metrics.terms import Sums, Terms
from regdiag.record.schema import Metric
from regdiag.settings import Settings
from regdiag.stats.jackknife import standard_error, t_quantile, without_each
from regdiag.stats.numeric import Floats, Ints, varies
from regdiag.stats.quantiles import Distribution, shown_quantile

QUANTILES = {"abs_error_p50": 0.5, "abs_error_p75": 0.75, "abs_error_p90": 0.9, "abs_error_p95": 0.95}
ROUND_VALUES = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])
# With fewer rows beyond a quantile, its noise cannot be told.
FEWEST_BEYOND = 4
WITHHELD = "a confidential report withholds it"
UNDEFINED_BECAUSE = {
    "r2": "the actuals do not vary",
    "adjusted_r2": "there are too few rows for that many features",
    "trend_r2": "a straight line in time leaves nothing to explain",
    "out_of_sample_r2": "every actual equals the training mean",
    "bias_pct": "the actuals add up to about zero",
    "wape": "every actual is zero",
    "over_mae": "no row is predicted too high",
    "under_mae": "no row is predicted too low",
    "relative_mae": "no actual differs from an earlier one of its series",
    **dict.fromkeys(QUANTILES, WITHHELD),
}
REWARDS_LOW = "rewards a forecast that is too low, as so many actuals are zero"


@dataclass(frozen=True)
class Measures:
    metrics: dict[str, Metric]
    # For each way of blocking and each metric, its shift with each block left out.
    shifts: dict[str, dict[str, tuple[float, ...]]]


def with_defaults(settings: Settings, sizes: Distribution) -> Settings:
    """The settings with the tolerances and Huber's δ that suit these errors, where none are given."""
    typical = [_round_value(float(size)) for size in sizes.quantile([0.5, 0.75, 0.9]) if size > 0] or [0]
    tolerances = [*(settings.tolerances or (f"{size:.15g}" for size in typical)), *settings.required_tolerances]
    delta = float(f"{float(sizes.quantile(0.85)):.{2 if settings.confidential else 6}g}")
    return settings.but(
        tolerances=tuple(sorted(set(tolerances), key=lambda name: (name.endswith("%"), float(name.removesuffix("%"))))),
        huber_delta=settings.huber_delta or delta or None,
    )


def _round_value(size: float) -> float:
    candidates = ROUND_VALUES * 10.0 ** math.floor(math.log10(size))
    return float(f"{candidates[np.argmin(np.abs(np.log(candidates / size)))]:.2g}")


def measure(terms: Terms, sizes: Distribution, blocks: Blocks, missing_predictions: int) -> Measures:
    ways = blocks.shared | blocks.own
    sums, parts = _block_sums(terms, ways)
    metrics: dict[str, Metric] = {}
    shifts: dict[str, dict[str, tuple[float, ...]]] = {name: {} for name in blocks.shared}
    for key in [*METRICS, *(WITHIN + tolerance for tolerance in terms.settings.tolerances)]:
        if key == "missing_predictions":
            metrics[key] = Metric(value=missing_predictions)
        elif why := why_undefined(key, terms):
            metrics[key] = Metric(value=None, why=why)
        elif math.isnan((values := _values(key, sums, sizes, ways))[0]):
            metrics[key] = Metric(value=None, why=UNDEFINED_BECAUSE.get(key, "too few rows have what it needs"))
        else:
            own = [] if key == "max_error" else [values[parts[name]] for name in blocks.own]
            low, high = _interval(key, float(values[0]), own)
            metrics[key] = Metric(
                value=values[0], low=low, high=high, note=_note(key, terms, has_gaps=missing_predictions > 0)
            )
            for name in shifts:
                if np.isfinite(moved := values[parts[name]] - values[0]).all():
                    shifts[name][key] = compact(moved, digits=4)
    bias = metrics["bias"]
    if bias.low is not None and bias.high is not None:
        ends = {"low": max(bias.low, -bias.high, 0.0), "high": max(-bias.low, bias.high)}
        metrics["abs_bias"] = metrics["abs_bias"].model_copy(update=ends)
    return Measures(metrics, shifts)


def compact(shifts: Floats, digits: int) -> tuple[float, ...]:
    """Rounded to a few digits of the largest, so that the last bits of a sum never show."""
    largest = float(np.abs(shifts).max())
    places = digits - 1 - math.floor(math.log10(largest)) if largest else 0
    return tuple(round(shift, places) + 0.0 for shift in shifts.tolist())


def why_undefined(key: str, terms: Terms) -> str | None:
    """The reasons that can be told before the metric is computed."""
    rows, settings = terms.rows, terms.settings
    needs_sign = key in ("sign_accuracy", "da_weighted_smape") and not rows.actual.min() < 0 < rows.actual.max()
    if key in ("r2", "adjusted_r2", "trend_r2") and not varies(rows.actual):
        return UNDEFINED_BECAUSE["r2"]
    if key == "adjusted_r2" and settings.n_features is None:
        return "the number of features is not given (--n-features)"
    if key == "out_of_sample_r2" and rows.training is None:
        return "there is no training table (--train)"
    if key == "trend_r2" and rows.time is None:
        return "there is no time column"
    if key in ("relative_mae", "directional_accuracy") and not rows.is_series:
        return (
            "there is no time column" if rows.time is None else "time steps repeat, and no --entity tells series apart"
        )
    if needs_sign and (key == "sign_accuracy" or not rows.is_series):
        return "the actuals do not take both signs" + ", and are not a series" * (key != "sign_accuracy")
    if key == "mape" and (zeros := int(terms.is_zero.sum())):
        return f"{words.count(zeros, 'actual is', 'actuals are')} zero"
    if key == "huber" and settings.huber_delta is None:
        return "nearly every error is zero, which leaves no δ (--huber-delta)"
    if rows.confidential and key in ("max_error", "over_mae", "under_mae"):
        described = 1 if key == "max_error" else int(terms.of("too_low" if key == "under_mae" else "too_high", 0).sum())
        return WITHHELD if 0 < described < SMALLEST_GROUP else None
    return None


def _block_sums(terms: Terms, ways: dict[str, Ints]) -> tuple[Sums, dict[str, slice]]:
    """Sums over the whole table first, and then without each block of each way; and where each way's lie."""
    shape = [int(block.max()) + 1 for block in ways.values()] or [1]
    cell = np.ravel_multi_index(list(ways.values()), shape) if ways else np.zeros(len(terms.rows), np.intp)
    # Blocks in time are runs of rows, which add up several times faster than scattered ones.
    starts = np.searchsorted(cell, np.arange(shape[0])) if list(ways) == ["time"] else None

    def add_up(values: np.ndarray | None) -> Floats:
        if starts is None or values is None:
            cells = np.bincount(cell, values, minlength=math.prod(shape)).reshape(shape).astype(float)
        else:
            cells = np.add.reduceat(values, starts, dtype=float)
        by_way = [np.moveaxis(cells, way, 0).reshape(shape[way], -1).sum(axis=1) for way in range(len(ways))]
        return np.concatenate([[cells.sum()], *map(without_each, by_way)])

    ends = np.cumsum([1, *shape])
    parts = {name: slice(ends[way], ends[way + 1]) for way, name in enumerate(ways)}
    return Sums(terms, add_up, float(np.average(terms.rows.actual, weights=terms.rows.weight))), parts


def _values(key: str, sums: Sums, sizes: Distribution, ways: dict[str, Ints]) -> Floats:
    if key in FORMULAS or key.startswith(WITHIN):
        return evaluate(key, sums)
    rows, size = sums.terms.rows, sums.terms.size
    if key == "max_error":
        # The jackknife fails for a maximum. The blocks' own maxima vary about as much as the table's does.
        moved = [np.zeros(1)]
        for block in ways.values():
            maxima = np.zeros(block.max() + 1)
            np.maximum.at(maxima, block, size)
            moved.append((maxima - maxima.mean()) / math.sqrt(len(maxima)))
        return np.asarray(sizes.sorted[-1] + np.concatenate(moved))
    # A quantile moves with the share of rows below it, times the slope of the quantile function there.
    share = QUANTILES[key]
    reach = min(max(2 * math.sqrt(share * (1 - share) / len(rows)), 0.002), 1 - share)
    low, value, high = sizes.quantile([share - reach, share, share + reach])
    below = sums.of(size <= value) / sums["weight"]
    if len(rows) * (1 - share) < FEWEST_BEYOND:
        below[1:] = np.nan
    shown = shown_quantile(value, share, len(rows), confidential=rows.confidential)
    return np.asarray(shown - (below - below[0]) * (high - low) / (2 * reach))


def _interval(key: str, value: float, left_out: list[Floats]) -> tuple[float | None, float | None]:
    """The widest over the ways of blocking. Errors are skewed and never negative, so theirs is found on logs."""
    kind = kind_of(key)
    if not left_out or not all(np.isfinite(values).all() for values in left_out):
        return None, None
    margin = max(t_quantile(len(values) - 1) * standard_error(values) for values in left_out)
    if kind.better == "zero":
        return value - margin, value + margin
    if kind.unit == "percent" and kind.better == "higher":
        return (max(value - margin, 0), min(value + margin, 100)) if 0 < value < 100 else (None, None)
    if key in QUANTILES:
        return max(value - margin, 0), value + margin
    loss = 1 - value if kind.unit == "r2" else value
    factor = math.exp(min(margin / loss, 5)) if loss > 0 else 1
    return (1 - loss * factor, 1 - loss / factor) if kind.unit == "r2" else (loss / factor, loss * factor)


def _note(key: str, terms: Terms, *, has_gaps: bool) -> str | None:
    if key in ("mae", "wape", "smape") and terms.rows.is_sparse_counts:
        return REWARDS_LOW
    if key in ("relative_mae", "directional_accuracy") and has_gaps:
        return "against the last actual that has a prediction"
    if key == "mape":
        tiny = terms.magnitude < terms.magnitude.mean() / 10
        relative = terms.of("relative", 0)
        if tiny.mean() < 0.25 and relative[tiny].sum() > relative.sum() / 2:
            return f"ruled by {words.count(int(tiny.sum()), 'tiny actual')}; prefer WAPE"
    return None
