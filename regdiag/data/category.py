"""A column of labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.stats.numeric import Ints, Mask

Selection = Ints | Mask | slice

MISSING, MERGED, WITHHELD = "(missing)", "(merged levels)", "(withheld)"


@dataclass(frozen=True)
class Category:
    """A column of labels. Missing values form the level `MISSING`. After `take`, a level may have no rows."""

    codes: Ints
    labels: tuple[str, ...]
    # For a segment that crosses columns, those columns.
    parts: tuple[Category, ...] = ()

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.labels))

    def take(self, rows: Selection) -> Category:
        return Category(self.codes[rows], self.labels, tuple(part.take(rows) for part in self.parts))
