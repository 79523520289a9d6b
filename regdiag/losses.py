"""What a model claims to make small. Metrics, checks and the search for causes all go through it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag.stats.numeric import Floats

# A prediction this close to its actual differs only in the last digits that floating point holds.
LAST_DIGITS = 1e-14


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

    @abstractmethod
    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        """Each row's loss."""

    @abstractmethod
    def score(self, mean_loss: Any) -> Any:
        """The metric that readers know, for one mean loss or an array of them."""

    @abstractmethod
    def working_residual(self, actual: Floats, predicted: Floats) -> Floats:
        """The Newton step on the link's scale: minus the gradient over the second derivative."""

    @abstractmethod
    def curvature(self, predicted: Floats) -> Floats | None:
        """Half the expected second derivative on the link's scale, or None if that is 1 in every row."""

    @abstractmethod
    def shifted(self, predicted: Floats, change: Floats) -> Floats:
        """The predictions after a change on the link's scale."""

    @abstractmethod
    def diagnostic_residual(self, actual: Floats, predicted: Floats) -> Floats:
        """The residual that is even and centred when the model's claim is true."""


@dataclass(frozen=True)
class SquaredError(Loss):
    name, metric, label = "squared error", "rmse", "RMSE"

    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        return difference(actual, predicted) ** 2

    def score(self, mean_loss: Any) -> Any:
        return np.sqrt(mean_loss)

    def working_residual(self, actual: Floats, predicted: Floats) -> Floats:
        return difference(actual, predicted)

    def curvature(self, predicted: Floats) -> None:
        return None

    def shifted(self, predicted: Floats, change: Floats) -> Floats:
        return predicted + change

    diagnostic_residual = working_residual


SQUARED_ERROR = SquaredError()
