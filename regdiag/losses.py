"""What a model claims to make small. Metrics, checks and the search for causes all go through it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from regdiag.stats.numeric import Floats, fraction

# A prediction this close to its actual differs only in the last digits that floating point holds.
LAST_DIGITS = 1e-14
# Of lying below a quantile: 87.8% in place of 90%.
NOTICEABLE_LOG_ODDS = 0.22
Link = Literal["identity", "log", "logit"]


def difference(actual: Floats, predicted: Floats) -> Floats:
    """Actual minus predicted, with rounding noise as exactly 0."""
    residual = actual - predicted
    residual[np.abs(residual) < LAST_DIGITS * np.abs(actual)] = 0
    return residual


class Loss(ABC):
    """Near a prediction, a loss is curvature × (working residual − change)² plus a constant, as in IRLS."""

    # What shares are shares of; and the key and the label of the metric that `score` gives.
    name: str
    metric: str
    label: str
    link: Link = "identity"
    # Whether that metric is in the target's unit.
    has_unit = True
    # A change of this size on the link's scale matters, however noisy the rows are. 0 where no size is natural.
    noticeable = 0.0

    @abstractmethod
    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        """Each row's loss."""

    def score(self, mean_loss: Any) -> Any:
        """The metric that readers know, for one mean loss or an array of them."""
        return mean_loss

    def working_residual(self, actual: Floats, predicted: Floats) -> Floats:
        """The Newton step on the link's scale: minus the gradient over the second derivative."""
        return difference(actual, predicted)

    def curvature(self, predicted: Floats) -> Floats | None:
        """Half the expected second derivative on the link's scale, or None if that is the same in every row."""
        return None

    def linked(self, predicted: Floats) -> Floats:
        return predicted

    def shifted(self, predicted: Floats, change: Floats) -> Floats:
        """The predictions after a change in the working residual's unit."""
        return predicted + change


@dataclass(frozen=True)
class SquaredError(Loss):
    name, metric, label = "squared error", "rmse", "RMSE"

    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        return difference(actual, predicted) ** 2

    def score(self, mean_loss: Any) -> Any:
        return np.sqrt(mean_loss)


@dataclass(frozen=True)
class Pinball(Loss):
    name, metric, label = "pinball loss", "pinball", "pinball loss"

    level: float
    # How far the prediction must move to pass all the actuals, at the rate at which it passes those near it.
    sparsity: float = 1.0
    noticeable: float = 0.0
    # Predictions that some actuals equal, ascending, and how much of such an actual counts as below: whatever brings
    # the share among the rows with that same prediction nearest the level. So ties excuse no other row.
    tied: Floats = field(default_factory=lambda: np.empty(0), compare=False)
    ties: Floats = field(default_factory=lambda: np.empty(0), compare=False)

    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        residual = difference(actual, predicted)
        return np.maximum(self.level * residual, (self.level - 1) * residual)

    def is_below(self, actual: Floats, predicted: Floats) -> Floats:
        residual = difference(actual, predicted)
        below, equal = (residual < 0).astype(np.float64), residual == 0
        below[equal] = np.interp(predicted[equal], self.tied, self.ties) if len(self.tied) else self.level
        return below

    def working_residual(self, actual: Floats, predicted: Floats) -> Floats:
        return (self.level - self.is_below(actual, predicted)) * self.sparsity

    def fitted_to(self, actual: Floats, predicted: Floats, weight: Floats | None) -> Self:
        residual, weight = difference(actual, predicted), np.ones(len(actual)) if weight is None else weight
        tied = np.unique(predicted[residual == 0])
        at = np.flatnonzero(np.isin(predicted, tied))
        codes, parts = np.searchsorted(tied, predicted[at]), (1, residual[at] < 0, residual[at] == 0)
        mass, under, equal = (np.bincount(codes, weight[at] * part, len(tied)) for part in parts)
        fitted = replace(self, tied=tied, ties=np.clip((self.level * mass - under) / equal, 0, 1))
        # From where the predictions stand to where they should, and a little beyond both.
        residual = residual[residual != 0] if residual.any() else residual
        below, reach = np.mean(residual < 0), min(self.level, 1 - self.level) / 2
        shares = np.clip([min(below, self.level) - reach, max(below, self.level) + reach], 0.001, 0.999)
        spread = fraction(float(np.ptp(np.quantile(residual, shares))), float(np.ptp(shares)))
        sparsity = spread or float(np.abs(residual).mean()) or 1.0
        noticeable = NOTICEABLE_LOG_ODDS * self.level * (1 - self.level) * sparsity
        return replace(fitted, sparsity=sparsity, noticeable=noticeable)


SQUARED_ERROR = SquaredError()
