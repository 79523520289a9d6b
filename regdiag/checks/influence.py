"""Leverage, Cook's distance and variance inflation of a least-squares fit, in closed form."""

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.data.test_set import Design
from regdiag.metrics.survey import LISTED_ROWS
from regdiag.record.schema import Influence, LinearFit
from regdiag.stats.numeric import varies
from regdiag.stats.summaries import largest

# The usual rules of thumb.
INFLUENTIAL, COLLINEAR = 1.0, 10.0
EXACT = 1e-9


def describe_fit(design: Design, rows: Predictions) -> LinearFit:
    matrix = design.matrix / np.maximum(np.linalg.norm(design.matrix, axis=0), 1e-300)
    basis, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    rank = int((sizes > sizes[0] * max(matrix.shape) * np.finfo(float).eps).sum())
    leverage = (basis[:, :rank] ** 2).sum(axis=1)
    variance = design.residual @ design.residual / max(len(rows) - rank, 1)
    # A row with leverage 1 is fitted exactly whatever its value, and has no finite distance.
    alone = leverage > 1 - EXACT
    distance = design.residual**2 * leverage / np.where(alone, 1, 1 - leverage) ** 2 / (rank * variance or 1)
    influential = [
        Influence(id=rows.name(row), leverage=leverage[row], cooks_distance=None if alone[row] else distance[row])
        for row in largest(np.where(alone, np.inf, distance), LISTED_ROWS)
    ]
    inflation = _variance_inflation(design)
    steering = int((alone | (distance > INFLUENTIAL)).sum())
    tangled = [name for name, factor in inflation.items() if factor is None or factor > COLLINEAR]
    who = words.count(steering, "row steers", "rows steer") if steering else "No row steers"
    how = " (Cook's distance over 1, or leverage 1)" if steering else ": every Cook's distance is under 1"
    summary = f"{who} the fit alone{how}."
    if tangled:
        summary += f" Variance inflation is over 10 for {words.listing(tangled)}, so those coefficients are unsteady."
    return LinearFit(summary=summary, influential=tuple(influential), variance_inflation=inflation)


def _variance_inflation(design: Design) -> dict[str, float | None]:
    is_term = [
        name not in ("const", "Intercept") and varies(design.matrix[:, i]) for i, name in enumerate(design.names)
    ]
    terms, constants = design.matrix[:, is_term], design.matrix[:, np.logical_not(is_term)]
    if not terms.shape[1]:
        return {}
    # Under weights the constant is no longer level, so it is regressed out in place of the mean.
    level = constants if constants.shape[1] else np.ones((len(terms), 1))
    terms = terms - level @ np.linalg.lstsq(level, terms, rcond=None)[0]
    terms /= np.maximum(np.linalg.norm(terms, axis=0), 1e-300)
    sizes, directions = np.linalg.eigh(terms.T @ terms)
    factors = (directions**2 / np.maximum(sizes, 1e-15)).sum(axis=1)
    names = [name for name, kept in zip(design.names, is_term, strict=True) if kept]
    return {name: float(factor) if factor < 1 / EXACT else None for name, factor in zip(names, factors, strict=True)}
