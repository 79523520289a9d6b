"""Each loss and each family is held to an independent source."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

from regdiag.families import Binomial, NegativeBinomial, Poisson, Tweedie
from regdiag.losses import SQUARED_ERROR
from regdiag.stats import tweedie

FAMILIES = [Poisson(), NegativeBinomial(dispersion=0.4), Tweedie(power=1.4), Tweedie(power=2), Binomial()]


@pytest.mark.parametrize("loss", [SQUARED_ERROR, *FAMILIES])
def test_the_working_residual_and_the_curvature_give_the_gradient(loss, rng):
    actual, predicted, step = rng.uniform(0.1, 0.9, 50), rng.uniform(0.1, 0.9, 50), np.full(50, 1e-6)
    gradient = (loss(actual, loss.shifted(predicted, step)) - loss(actual, loss.shifted(predicted, -step))) / 2e-6
    curvature = 1 if loss.curvature(predicted) is None else loss.curvature(predicted)
    assert gradient == approx(-2 * curvature * loss.working_residual(actual, predicted), abs=1e-5)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        (Poisson(), lambda mean, size: stats.poisson(mean * size)),
        (NegativeBinomial(dispersion=0.4), lambda mean, size: stats.nbinom(2.5, 2.5 / (2.5 + mean * size))),
        (Binomial(), lambda mean, size: stats.binom(size, mean)),
    ],
)
def test_counts_have_scipys_probabilities(family, law, rng):
    mean, size = rng.uniform(0.05, 0.95, 300), rng.integers(1, 30, 300)
    count = law(mean, size).rvs(random_state=rng)
    assert family.log_density(count / size, mean, size) == approx(law(mean, size).logpmf(count))
    assert family.cumulative(count / size, mean, size) == approx(law(mean, size).cdf(count))


@pytest.mark.parametrize("scale", [30, 2, 0.3, 0.05])
def test_a_tweedie_of_power_one_and_a_half_is_a_noncentral_chi_square(scale):
    """With no degrees of freedom, as its amounts are exponential."""
    actual, mean = np.linspace(6, 12, 7), np.full(7, 9.0)
    law = stats.ncx2(1e-9, 4 * 3 / scale, scale=scale * 3 / 4)
    assert tweedie.cumulative(actual, mean, np.full(7, scale), 1.5) == approx(law.cdf(actual), abs=1e-3)
    assert tweedie.log_density(actual, mean, np.full(7, scale), 1.5) == approx(law.logpdf(actual), abs=5e-3)


@pytest.mark.parametrize("power", [1.2, 1.7, 2])
def test_a_tweedies_density_adds_up_to_its_distribution(power):
    def at(function, actual):
        return function(np.array([actual]), np.array([3.0]), np.array([0.8]), power)[0]

    area = integrate.quad(lambda actual: np.exp(at(tweedie.log_density, actual)), 0.5, 6)[0]
    assert area == approx(at(tweedie.cumulative, 6) - at(tweedie.cumulative, 0.5), abs=1e-6)
