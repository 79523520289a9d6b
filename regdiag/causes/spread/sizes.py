"""The size of the errors that are left, judged on ranks so that heavy tails raise no alarm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import beats_chance
from regdiag.stats.groups import means
from regdiag.stats.numeric import Floats, Ints, ranks, ratio, winsorised


@dataclass(frozen=True)
class Unevenness:
    """Groups of rows whose errors differ in size."""

    merit: float
    groups: Ints
    describe: Callable[[Errors, Sample], Finding]


@dataclass(frozen=True)
class Spread:
    sample: Sample
    # Each row's distance from the typical residual, over the spread that is expected or already explained.
    size: Floats

    @staticmethod
    def of(sample: Sample) -> Spread:
        scaled = sample.residual / np.sqrt(sample.expected_variance)
        return Spread(sample, np.abs(scaled - winsorised(scaled).mean()))

    @cached_property
    def is_lumpy(self) -> bool:
        return bool(self.sample.actual_counts[1].max() >= thresholds.LUMPY * self.sample.size)

    @cached_property
    def ranked(self) -> Sample:
        """The sample with the rank of each size in place of its residual."""
        return self.sample.as_plain(ranks(self.size) - 0.5)

    @cached_property
    def _tamed(self) -> Floats:
        return winsorised(self.size, tail=0.005)

    def typical(self, groups: Ints, size: int = 0) -> Floats:
        """The mean size in each group."""
        return means(groups, self._tamed, size)

    def merit(self, shape: Floats, tries: int) -> float:
        """How well the sizes follow a shape, or 0 if chance could do as much."""
        return beats_chance(shape - shape.mean(), self.ranked, 1, tries)

    def evened(self, groups: Ints) -> Spread:
        return Spread(self.sample, ratio(self.size, self.typical(groups)[groups]))
