"""Least squares on any number of rows, in little memory."""

from typing import Any

import numpy as np

from regdiag.stats.numeric import Floats

CHUNK = 20_000
# A condition number that leaves too few digits, as when one prediction dwarfs the rest.
COLLINEAR = 1e12


def powers(score: Floats, degree: int) -> Floats:
    """Columns 1, score, score² and so on, each contiguous, which is several times quicker to fit."""
    columns = np.ones((degree + 1, len(score)))
    for power in range(degree):
        np.multiply(columns[power], score, out=columns[power + 1])
    return columns.T


def regression(target: Floats, score: Floats, degree: int, *others: Floats) -> Any:
    """statsmodels' fit of the target on powers of the score and other columns, or None if they are collinear.

    A fit depends on the rows only through the triangle of their QR factors, so that is what statsmodels gets.
    Given the rows themselves, it holds five copies of them.
    """
    from statsmodels.regression.linear_model import OLS

    chunks = (slice(start, start + CHUNK) for start in range(0, len(target), CHUNK))
    parts = (np.vstack([powers(score[rows], degree).T, *(one[rows] for one in (*others, target))]) for rows in chunks)
    triangles = [np.linalg.qr(part.T, mode="r") for part in parts]
    triangle = np.asarray(np.linalg.qr(np.vstack(triangles), mode="r"))
    if not np.linalg.cond(triangle[:, :-1]) < COLLINEAR:
        return None
    model = OLS(triangle[:, -1], triangle[:, :-1], hasconst=True)
    model.df_resid = len(target) - (degree + 1 + len(others))
    return model.fit()


def least_squares(gram: Floats, target: Floats) -> Floats:
    """Coefficients from the normal equations. Collinear terms share their effect."""
    return np.asarray(np.linalg.lstsq(gram, target, rcond=1e-10)[0], dtype=np.float64)
