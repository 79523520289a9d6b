"""How far each feature's distribution has moved since training."""

import numpy as np

from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.stats.numeric import Floats

LISTED_FEATURES = 10


def moved_features(rows: Predictions) -> dict[str, float]:
    """The largest distances: Kolmogorov-Smirnov for numbers, total variation for levels. Both run from 0 to 1."""
    if rows.training is None:
        return {}
    levels, numbers = rows.training.categories, rows.training.numbers
    distances = {name: _between_levels(levels[name], rows.categories[name]) for name in levels.keys() & rows.categories}
    distances |= {name: _between_numbers(numbers[name], rows.numbers[name]) for name in numbers.keys() & rows.numbers}
    return dict(sorted(distances.items(), key=lambda item: (-round(item[1], 9), item[0]))[:LISTED_FEATURES])


def _between_numbers(before: Floats, after: Floats) -> float:
    """Missing values sort last, so a feature that stopped arriving shows as moved."""
    first, second = np.sort(before), np.sort(after)
    every = np.append(first, second)
    then, now = (np.searchsorted(ordered, every, "right") / len(ordered) for ordered in (first, second))
    return float(np.abs(then - now).max())


def _between_levels(before: Category, after: Category) -> float:
    earlier = dict(zip(before.labels, before.counts / before.counts.sum(), strict=True))
    later = zip(after.labels, after.counts / after.counts.sum(), strict=True)
    return max(round(1 - float(sum(min(share, earlier.get(label, 0)) for label, share in later)), 12), 0)
