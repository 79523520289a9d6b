"""The Tweedie distribution for powers above 1 and up to 2, which scipy lacks. `scale` is each row's dispersion."""

import numpy as np
from scipy import special

from regdiag.stats.numeric import Floats, Ints, lowest_point, stratified_positions

# With more gamma amounts than this in a row, the series are slow and their approximations close.
MANY = 40
# The series for the density has this many terms on each side of its largest.
REACH = 24
# Rows with an amount, and rows without, that settle a dispersion well enough.
ENOUGH_ROWS = 5_000


def deviance(actual: Floats, mean: Floats, power: float) -> Floats:
    if power == 2:
        return np.asarray(2 * (actual / mean - 1 - np.log(actual / mean)))
    first, second = 1 - power, 2 - power
    return np.asarray(2 * (actual**second / (first * second) - actual * mean**first / first + mean**second / second))


def _compound(mean: Floats, scale: Floats, power: float) -> tuple[Floats, float, Floats]:
    """The mean number of amounts, and the shape and the scale of each."""
    return (
        mean ** (2 - power) / (scale * (2 - power)),
        (2 - power) / (power - 1),
        scale * (power - 1) * mean ** (power - 1),
    )


def log_density(actual: Floats, mean: Floats, scale: Floats, power: float) -> Floats:
    """At zero, the log of its chance. Dunn and Smyth's series, or for many amounts the saddlepoint approximation."""
    if power == 2:
        ratio = actual / (mean * scale)
        return np.asarray(np.log(ratio) / scale - ratio - np.log(actual) - special.gammaln(1 / scale))
    rate, shape, size = _compound(mean, scale, power)
    found, at = -rate, np.flatnonzero(actual > 0)
    actual, mean, scale, rate, size = (values[at] for values in (actual, mean, scale, rate, size))
    peak, step = np.round(_compound(actual, scale, power)[0]), np.log(rate) + shape * np.log(actual / size)
    first, total = np.clip(peak - REACH, 1, MANY).astype(np.intp), np.full(len(at), -np.inf)
    counts = np.arange(1, MANY + 2 * REACH + 2)
    divisors = special.gammaln(counts + 1) + special.gammaln(counts * shape)
    for offset in range(min(int(peak.max(initial=0)), REACH) + REACH):
        total = np.logaddexp(total, (first + offset) * step - divisors[first + offset - 1])
    saddlepoint = -deviance(actual, mean, power) / (2 * scale) - np.log(2 * np.pi * scale * actual**power) / 2
    found[at] = np.where(peak > MANY, saddlepoint, total - rate - actual / size - np.log(actual))
    return found


def cumulative(actual: Floats, mean: Floats, scale: Floats, power: float) -> Floats:
    if power == 2:
        return np.asarray(special.gammainc(1 / scale, actual / (mean * scale)))
    rate, shape, size = _compound(mean, scale, power)
    found, many = np.exp(-rate), rate > MANY
    # A shifted gamma with the same first three moments.
    count = 4 * rate[many] * shape * (shape + 1) / (shape + 2) ** 2
    width = size[many] * (shape + 2) / 2
    found[many] = special.gammainc(count, np.maximum((actual - mean)[many] / width + count, 0))
    at: Ints = np.flatnonzero((actual > 0) & ~many)
    chance, amounts = found[at], 0
    while len(at):
        amounts += 1
        chance = chance * rate[at] / amounts
        found[at] += chance * special.gammainc(amounts * shape, actual[at] / size[at])
        going = (chance > 1e-13) | (amounts < rate[at])
        at, chance = at[going], chance[going]
    return found


def dispersion(actual: Floats, mean: Floats, exposure: Floats, power: float) -> float:
    """By maximum likelihood, on a sample of the rows with an amount and one of those without."""

    parts = [part for part in (np.flatnonzero(actual > 0), np.flatnonzero(actual == 0)) if len(part)]
    samples = [part[stratified_positions(len(part), ENOUGH_ROWS)] for part in parts]
    start = np.log(np.mean(exposure * np.maximum(deviance(actual, mean, power), 0)) or 1e-30)

    def misfit(log_scale: float) -> float:
        each = (log_density(actual[at], mean[at], np.exp(log_scale) / exposure[at], power).mean() for at in samples)
        return -float(np.dot(list(each), [len(part) for part in parts]))

    return float(np.exp(lowest_point(misfit, start - 4, start + 10)))
