"""What each row adds to the sums from which the metrics are built."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.catalog import WITHIN
from regdiag.data.rows import LAST_DIGITS, Predictions
from regdiag.settings import Settings
from regdiag.stats.lags import latest_known
from regdiag.stats.numeric import ROUNDING_NOISE, Floats, Ints


@dataclass(frozen=True)
class Terms:
    rows: Predictions
    settings: Settings

    @cached_property
    def size(self) -> Floats:
        return np.abs(self.rows.residual)

    @cached_property
    def magnitude(self) -> Floats:
        return np.abs(self.rows.actual)

    @cached_property
    def is_zero(self) -> np.ndarray:
        return self.magnitude <= ROUNDING_NOISE * float(self.magnitude.mean())

    @cached_property
    def time(self) -> Floats:
        assert self.rows.time is not None
        values = self.rows.time.values[: max(self.rows.time.dated, 1)]
        # A row without a time lies at the mean, where the trend adds nothing.
        return np.pad((values - values.mean()) / (np.ptp(values) or 1), (0, len(self.rows) - len(values)))

    @cached_property
    def last_known(self) -> Floats:
        """The latest actual of the same entity that was known when each row was predicted, or NaN."""
        rows = self.rows
        if rows.time is None or not rows.is_series:
            return np.full(len(rows), np.nan)
        if rows.dated is not rows:
            known = Terms(rows.dated, self.settings).last_known
            return np.append(known, np.full(len(rows) - len(known), np.nan))
        if rows.series is None:
            return np.append(np.nan, rows.actual[:-1])
        entity = np.zeros(len(rows), np.int8) if rows.entity is None else rows.entity.codes
        return latest_known(rows.actual, entity, rows.time.step, 1 if rows.horizon is None else rows.horizon)

    def within(self, tolerance: str) -> np.ndarray:
        limit = float(tolerance.removesuffix("%")) * (self.magnitude / 100 if tolerance.endswith("%") else 1)
        # 1.1 − 1.0 is a little over 0.1 in floating point, and still within 0.1.
        return np.asarray(self.size <= limit + LAST_DIGITS * (self.magnitude + self.size))

    def of(self, name: str, centre: Floats | float) -> np.ndarray:
        """`centre` is subtracted from the actuals, so that their squares keep their digits."""
        if name.startswith(WITHIN):
            return self.within(name.removeprefix(WITHIN))
        rows, delta = self.rows, self.settings.huber_delta or 0
        terms: dict[str, Callable[[], np.ndarray]] = {
            "residual": lambda: rows.residual,
            "size": lambda: self.size,
            "square": lambda: rows.residual**2,
            "actual": lambda: rows.actual,
            "magnitude": lambda: self.magnitude,
            "centred": lambda: rows.actual - centre,
            "centred_square": lambda: (rows.actual - centre) ** 2,
            "relative": lambda: self.size / np.where(self.is_zero, np.nan, self.magnitude),
            "symmetric": lambda: 2 * self.size / np.maximum(self.magnitude + np.abs(rows.predicted), 1e-300),
            "too_low": lambda: rows.residual > 0,
            "too_high": lambda: rows.residual < 0,
            "shortfall": lambda: np.maximum(rows.residual, 0),
            "excess": lambda: np.maximum(-rows.residual, 0),
            "huber": lambda: (capped := np.minimum(self.size, delta)) * (self.size - capped / 2),
            "right_sign": lambda: np.sign(rows.actual) == np.sign(rows.predicted),
            "time": lambda: self.time,
            "time_square": lambda: self.time**2,
            "time_centred": lambda: self.time * (rows.actual - centre),
            "from_training": lambda: (rows.actual - (rows.training.mean if rows.training else 0)) ** 2,
            "follows": lambda: np.isfinite(self.last_known),
            "following_size": lambda: self.size * np.isfinite(self.last_known),
            "naive_size": lambda: np.fmax(np.abs(rows.actual - self.last_known), 0),
            "right_move": lambda: np.sign(rows.actual - self.last_known) == np.sign(rows.predicted - self.last_known),
        }
        return terms[name]()


class Sums(dict[str, Floats]):
    """The weighted sum of any term in each group of rows, computed when it is first asked for."""

    def __init__(self, terms: Terms, add_up: Callable[[np.ndarray | None], Floats], centre: Floats | float) -> None:
        super().__init__(weight=add_up(terms.rows.weight))
        self.terms, self._add_up, self._centre = terms, add_up, centre

    def __missing__(self, name: str) -> Floats:
        self[name] = self.of(self.terms.of(name, self._centre))
        return self[name]

    def of(self, values: np.ndarray) -> Floats:
        weight = self.terms.rows.weight
        return self._add_up(values if weight is None else values * weight)

    @cached_property
    def counts(self) -> Floats:
        return self["weight"] if self.terms.rows.weight is None else self._add_up(None)

    def mean(self, name: str) -> Floats:
        return self[name] / self["weight"]


def sums_by_level(terms: Terms, codes: Ints, levels: int) -> Sums:
    codes = codes.astype(np.intp, copy=False)

    def add_up(values: np.ndarray | None) -> Floats:
        return np.bincount(codes, values, minlength=levels).astype(float)

    with np.errstate(invalid="ignore"):
        means = Sums(terms, add_up, 0.0).mean("actual")
    return Sums(terms, add_up, means[codes])
