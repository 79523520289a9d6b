"""The first pass over the batches. It settles the edges, centres and defaults that the second pass needs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.metrics.batches import Batch
from regdiag.stats.groups import adder, sums
from regdiag.stats.numeric import Floats, Ints, ratio
from regdiag.stats.quantiles import Distribution
from regdiag.stats.summaries import Largest, Moments

LISTED_ROWS = 10
# A way to group the rows: its purpose and its name.
Grouping = tuple[Literal["segment", "gate", "entity"], str]
ENTITY: Grouping = ("entity", "")


def groupings(rows: Predictions) -> dict[Grouping, Category]:
    found: dict[Grouping, Category] = {("segment", name): category for name, category in rows.segments.items()}
    found |= {("gate", name): category for name, category in rows.gated.items()}
    return found if rows.entity is None else found | {ENTITY: rows.entity}


@dataclass(frozen=True)
class GroupSums:
    """The rows of each group, and their weighted sums."""

    rows: Ints
    weight: Floats
    actual: Floats
    loss: Floats

    @property
    def centre(self) -> Floats:
        return ratio(self.actual, self.weight)


@dataclass(frozen=True)
class SeriesSums:
    """Each entity's weighted sums. The last three cover the rows that have a last known actual."""

    weight: Floats
    size: Floats
    square: Floats
    followed: Floats
    followed_size: Floats
    naive_size: Floats

    @staticmethod
    def of(rows: Predictions, last_known: Floats) -> "SeriesSums":
        size, follows, entities = np.abs(rows.residual), np.isfinite(last_known), rows.entities
        parts = (
            np.ones(len(rows)),
            size,
            size**2,
            follows,
            size * follows,
            np.nan_to_num(np.abs(rows.actual - last_known)),
        )
        return SeriesSums(
            *(
                sums(entities.codes, part if rows.weight is None else part * rows.weight, len(entities.labels))
                for part in parts
            )
        )


@dataclass(frozen=True)
class Survey:
    whole: GroupSums
    groups: dict[Grouping, GroupSums]
    actual: Moments
    magnitude: Moments
    residual: Moments
    # Of the rows that have a time.
    elapsed: Moments
    residuals: Distribution
    sizes: Distribution
    times: Distribution | None
    worst: Largest
    # Only where a metric needs ranks.
    actuals: Distribution | None
    predictions: Distribution | None
    # Only where a metric needs them.
    series: SeriesSums | None
    followed_rows: Ints


def survey(batch: Batch, *, ranks: bool = False, series: bool = False) -> Survey:
    rows, elapsed = batch.rows, batch.elapsed
    losses = rows.losses()
    weighted = [values if rows.weight is None else values * rows.weight for values in (rows.actual, losses)]

    def by(codes: Ints, size: int) -> GroupSums:
        add_up = adder(codes, size)
        return GroupSums(add_up(None).astype(np.int64), add_up(rows.weight), *map(add_up, weighted))

    known = slice(None) if rows.time is None or rows.time.known is None else rows.time.known
    return Survey(
        whole=by(np.zeros(len(rows), np.intp), 1),
        groups={key: by(category.codes, len(category.labels)) for key, category in groupings(rows).items()},
        actual=Moments.of(rows.actual),
        magnitude=Moments.of(np.abs(rows.actual)),
        residual=Moments.of(rows.residual),
        elapsed=Moments.of(elapsed[known]),
        residuals=Distribution.of(rows.residual, rows.weight),
        sizes=Distribution.of(batch.size, rows.weight),
        times=None if rows.time is None else Distribution.of(elapsed),
        worst=Largest.of(weighted[1] if rows.claim.family else batch.size, batch.position, LISTED_ROWS),
        actuals=Distribution.of(rows.actual, rows.weight) if ranks else None,
        predictions=Distribution.of(rows.predicted, rows.weight) if ranks else None,
        series=SeriesSums.of(rows, batch.last_known) if series else None,
        followed_rows=np.array([np.count_nonzero(np.isfinite(batch.last_known))]),
    )
