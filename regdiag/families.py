"""The families of distributions that a model of the mean may claim. Each is a loss too: its deviance.

An actual is a rate over its `exposure`, of years or trials, or 1. Its variance is dispersion × V(mean) / exposure.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from regdiag.losses import Link, Loss
from regdiag.stats import tweedie
from regdiag.stats.hashing import number_bits, splitmix64
from regdiag.stats.numeric import Floats, Mask, fraction, lowest_point, stratified_positions

TINY = 1e-12
# To estimate α from.
ENOUGH_ROWS = 200_000


@dataclass(frozen=True, kw_only=True)
class Family(Loss):
    name, metric, label = "deviance", "deviance", "deviance"
    link: Link = "log"
    has_unit = False
    noticeable = 0.05

    # φ, or for the negative binomial α. None until it is estimated.
    dispersion: float | None = None
    # Whether it comes from these rows, which then cannot test it.
    is_estimated: bool = False
    # Predictions nearer than this to an impossible value are read as this near.
    floor: float = 1e-100

    @property
    @abstractmethod
    def title(self) -> str:
        """Its name for readers. Two deviances can be compared if their titles agree."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """V(mean)."""

    @abstractmethod
    def deviance(self, actual: Floats, mean: Floats) -> Floats: ...

    @abstractmethod
    def log_density(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats: ...

    @abstractmethod
    def cumulative(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        """The chance of this actual or a lower one."""

    @property
    def is_discrete(self) -> bool:
        return True

    @property
    def scale(self) -> float:
        """What V(mean) is multiplied by."""
        return 1.0

    def mean(self, predicted: Floats) -> Floats:
        return np.maximum(predicted, self.floor)

    def slope(self, mean: Floats) -> Floats:
        """Of the mean against its link."""
        return mean

    def cannot_predict(self, actual: Floats, predicted: Floats) -> Mask:
        return predicted <= 0

    def cannot_be(self, actual: Floats) -> tuple[Mask, str]:
        """The impossible actuals, and the rule that they break."""
        return actual < 0, "0 or more"

    def fitted_to(self, actual: Floats, predicted: Floats, exposure: Floats) -> Self:
        return self

    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        return np.maximum(self.deviance(actual, self.mean(predicted)), 0)

    def working_residual(self, actual: Floats, predicted: Floats) -> Floats:
        return (actual - predicted) / self.slope(self.mean(predicted))

    def curvature(self, predicted: Floats) -> Floats:
        slope = self.slope(mean := self.mean(predicted))
        return slope / self.variance(mean) * slope

    def linked(self, predicted: Floats) -> Floats:
        return np.log(self.mean(predicted))

    def shifted(self, predicted: Floats, change: Floats) -> Floats:
        """By a factor of 1 + change, which a level's mean working residual makes exact."""
        return predicted + np.maximum(change, -0.9) * self.mean(predicted)

    def pearson_residual(self, actual: Floats, predicted: Floats, exposure: Floats) -> Floats:
        return (actual - predicted) / np.sqrt(self.scale * self.variance(self.mean(predicted)) / exposure)

    def quantile_residual(self, actual: Floats, predicted: Floats, exposure: Floats) -> Floats:
        """Dunn and Smyth's randomised quantile residual, which is standard normal when the claim is true."""
        mean = self.mean(predicted)
        up_to = self.cumulative(actual, mean, exposure)
        own = np.exp(self.log_density(actual, mean, exposure)) if self.is_discrete else up_to * (actual == 0)
        # Seeded by the actuals. Under one fixed seed, a fluke among its draws would show in every report.
        seed = splitmix64(number_bits(actual) ^ np.arange(len(actual), dtype=np.uint64)).sum()
        drawn = up_to - own * np.random.default_rng(int(seed)).random(len(actual))
        return np.asarray(special.ndtri(np.clip(drawn, TINY, 1 - TINY)))


@dataclass(frozen=True, kw_only=True)
class Poisson(Family):
    @property
    def title(self) -> str:
        return "Poisson"

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, actual: Floats, mean: Floats) -> Floats:
        return np.asarray(2 * special.kl_div(actual, mean))

    def log_density(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        count, expected = np.round(actual * exposure), mean * exposure
        return np.asarray(special.xlogy(count, expected) - expected - special.gammaln(count + 1))

    def cumulative(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        return np.asarray(special.gammaincc(np.round(actual * exposure) + 1, mean * exposure))


@dataclass(frozen=True, kw_only=True)
class NegativeBinomial(Family):
    """A row's count has the variance m + α m², where m is its mean count."""

    @property
    def alpha(self) -> float:
        return max(self.dispersion or 0, 1e-6)

    @property
    def title(self) -> str:
        return f"negative binomial (α = {self.alpha:.3g})"

    def variance(self, mean: Floats) -> Floats:
        return mean + self.alpha * mean**2

    def deviance(self, actual: Floats, mean: Floats) -> Floats:
        rest = (actual + 1 / self.alpha) * (np.log1p(self.alpha * actual) - np.log1p(self.alpha * mean))
        return np.asarray(2 * (special.rel_entr(actual, mean) - rest))

    def pearson_residual(self, actual: Floats, predicted: Floats, exposure: Floats) -> Floats:
        return (actual - predicted) * exposure / np.sqrt(self.variance(self.mean(predicted) * exposure))

    def log_density(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        count, size, odds = np.round(actual * exposure), 1 / self.alpha, self.alpha * mean * exposure
        ways = -special.betaln(count + 1, size) - np.log(count + size)
        return np.asarray(ways + special.xlogy(count, odds) - (count + size) * np.log1p(odds))

    def cumulative(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        chance = 1 / (1 + self.alpha * mean * exposure)
        return np.asarray(special.betainc(1 / self.alpha, np.round(actual * exposure) + 1, chance))

    def fitted_to(self, actual: Floats, predicted: Floats, exposure: Floats) -> Self:
        """α by maximum likelihood."""
        if self.dispersion is not None:
            return self

        at = stratified_positions(len(actual), ENOUGH_ROWS)

        def misfit(log_alpha: float) -> float:
            tried = replace(self, dispersion=float(np.exp(log_alpha)))
            return -float(tried.log_density(actual[at], self.mean(predicted[at]), exposure[at]).sum())

        best = lowest_point(misfit, -12, 7)
        return replace(self, dispersion=float(f"{np.exp(best):.3g}"), is_estimated=True)


@dataclass(frozen=True, kw_only=True)
class Tweedie(Family):
    """With a power between 1 and 2, a Poisson number of gamma amounts. With 2, the gamma."""

    power: float

    @property
    def title(self) -> str:
        return "gamma" if self.power == 2 else f"Tweedie (power {self.power:g})"

    @property
    def is_discrete(self) -> bool:
        return False

    @property
    def scale(self) -> float:
        return self.dispersion or 1.0

    def variance(self, mean: Floats) -> Floats:
        return mean**self.power

    def cannot_be(self, actual: Floats) -> tuple[Mask, str]:
        return (actual <= 0, "above 0") if self.power == 2 else super().cannot_be(actual)

    def deviance(self, actual: Floats, mean: Floats) -> Floats:
        return tweedie.deviance(actual, mean, self.power)

    def log_density(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        return tweedie.log_density(actual, mean, self.scale / exposure, self.power)

    def cumulative(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        return tweedie.cumulative(actual, mean, self.scale / exposure, self.power)

    def fitted_to(self, actual: Floats, predicted: Floats, exposure: Floats) -> Self:
        """φ by maximum likelihood. Pearson's estimate would rest on the few largest amounts."""
        if self.dispersion is not None:
            return self
        dispersion = tweedie.dispersion(actual, self.mean(predicted), exposure, self.power)
        return replace(self, dispersion=float(f"{dispersion:.4g}"), is_estimated=True)


@dataclass(frozen=True, kw_only=True)
class Binomial(Family):
    link: Link = "logit"
    floor: float = TINY

    @property
    def title(self) -> str:
        return "binomial"

    def mean(self, predicted: Floats) -> Floats:
        return np.clip(predicted, self.floor, 1 - self.floor)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    slope = variance

    def linked(self, predicted: Floats) -> Floats:
        return np.asarray(special.logit(self.mean(predicted)))

    def shifted(self, predicted: Floats, change: Floats) -> Floats:
        mean = self.mean(predicted)
        return predicted + np.clip(change * self.slope(mean), -0.9 * mean, 0.9 * (1 - mean))

    def cannot_predict(self, actual: Floats, predicted: Floats) -> Mask:
        return np.asarray(((predicted <= 0) | (predicted >= 1)) & (predicted != actual))

    def cannot_be(self, actual: Floats) -> tuple[Mask, str]:
        return (actual < 0) | (actual > 1), "a proportion from 0 to 1"

    def deviance(self, actual: Floats, mean: Floats) -> Floats:
        return np.asarray(2 * (special.rel_entr(actual, mean) + special.rel_entr(1 - actual, 1 - mean)))

    def log_density(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        hits, misses = np.round(actual * exposure), np.round((1 - actual) * exposure)
        ways = -special.betaln(hits + 1, misses + 1) - np.log1p(hits + misses)
        return np.asarray(ways + special.xlogy(hits, mean) + special.xlog1py(misses, -mean))

    def cumulative(self, actual: Floats, mean: Floats, exposure: Floats) -> Floats:
        hits, misses = np.round(actual * exposure), np.round((1 - actual) * exposure)
        return np.where(misses > 0, special.betainc(np.maximum(misses, 1), hits + 1, 1 - mean), 1)


def named_family(name: str | None, power: float, dispersion: float | None = None) -> Family | None:
    """None for the Gaussian, whose deviance is the squared error."""
    if name in ("gamma", "tweedie") and (name == "gamma" or power > 1):
        return Tweedie(power=2 if name == "gamma" else power, dispersion=dispersion)
    plain = {"poisson": Poisson(), "tweedie": Poisson(), "binomial": Binomial()}
    return NegativeBinomial(dispersion=dispersion) if name == "negative_binomial" else plain.get(name or "")


def actual_over_expected(actual: Floats, predicted: Floats, weight: Floats | None) -> float:
    return fraction(*(float(np.average(values, weights=weight)) for values in (actual, predicted)))
