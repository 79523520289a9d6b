"""What the checks examine, with the pieces that several of them share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import fdtrc
from statsmodels.regression.linear_model import OLS

from regdiag import words
from regdiag.analysis.blocks import Blocks
from regdiag.analysis.charts import bulk
from regdiag.analysis.lags import Sequence
from regdiag.predictions import Floats, Mask, Predictions, varies
from regdiag.settings import Settings

FEWEST_ROWS = 8


@dataclass(frozen=True)
class Subject:
    rows: Predictions
    settings: Settings
    blocks: Blocks
    sequence: Sequence | str

    @cached_property
    def why_untestable(self) -> str | None:
        if len(self.rows) < FEWEST_ROWS:
            return f"it needs {FEWEST_ROWS} rows or more"
        return None if self.rows.residual.any() else "every prediction is exact"

    @cached_property
    def distinct_predictions(self) -> int:
        """How many there are, counted up to the four that a cubic needs."""
        predicted = self.rows.predicted
        if not varies(predicted):
            return 1
        return 4 if len(np.unique(predicted[:100])) >= 4 else min(len(np.unique(predicted)), 4)

    @cached_property
    def score(self) -> Floats:
        """The standardised prediction. statsmodels loses its digits on values that are large or far from zero."""
        return standardised(self.rows.predicted)

    @cached_property
    def line(self) -> Any:
        """The residual regressed on the prediction, which leaves what regressing the actual on it would."""
        residual = self.rows.scaled_residual
        terms = powers(self.score, min(self.distinct_predictions - 1, 1))
        return OLS(residual / np.sqrt(np.mean(residual**2)), terms, hasconst=True).fit()

    @cached_property
    def line_is_exact(self) -> bool:
        return bool(self.line.ssr < 1e-18 * len(self.rows))

    @cached_property
    def tame(self) -> Mask:
        """All rows but the few wild ones, which must not decide a verdict. Rare large counts are not wild."""
        kept = np.ones(len(self.rows), bool)
        for values in () if self.rows.is_sparse_counts else (self.rows.predicted, self.rows.scaled_residual):
            low, high = bulk(values)
            kept &= (low <= values) & (values <= high)
        return kept

    @property
    def without_wild_rows(self) -> str:
        wild = int((~self.tame).sum())
        return f" This leaves out {words.count(wild, 'wild row')}." if wild else ""

    def polynomial(self, degree: int, tested: slice) -> tuple[Floats, float]:
        """Fit the tame rows' residuals by powers of the prediction.

        Gives the share of the squared error that each power adds, and the p-value of
        the `tested` powers, from their scores in each block of rows so that lingering errors raise no alarm.
        """
        tame = self.tame
        weight = self.rows.weight
        root = 1.0 if weight is None else np.sqrt(weight[tame] / weight.mean())
        residual, score = self.rows.residual[tame] * root, standardised(self.rows.predicted[tame])
        total, basis = float(residual @ residual) or 1.0, list[Floats]()
        for power in range(degree + 1):
            term = basis[-1] * score if power else np.ones(len(score)) * root
            for earlier in basis:
                term = term - (term @ earlier) * earlier
            size = float(np.linalg.norm(term))
            basis.append(term / size if size > 1e-8 else term * 0)
        fitted = np.array([residual @ term for term in basis])
        left = residual - sum(amount * term for amount, term in zip(fitted, basis, strict=True))
        p_values = [
            _clustered_p_value(
                fitted[tested], np.array([np.bincount(block[tame], left * term) for term in basis[tested]]), total
            )
            for block in self.blocks.own.values() or [np.arange(len(tame))]
        ]
        return fitted**2 / total, max(p_values)


def _clustered_p_value(fitted: Floats, scores: Floats, total: float) -> float:
    terms, blocks = scores.shape
    if blocks <= terms + 1:
        return 1.0
    # Few blocks understate the noise, by about the share of them that the fit uses up.
    covariance = scores @ scores.T * blocks / max(blocks - 4, 1) + 1e-14 * total * np.eye(terms)
    wald = fitted @ np.linalg.solve(covariance, fitted)
    return float(fdtrc(terms, blocks - terms, wald * (blocks - terms) / (terms * (blocks - 1))))


def standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std()) if varies(values) else np.zeros(len(values))


def powers(score: Floats, degree: int) -> Floats:
    """Columns 1, score, score² and so on, each contiguous, which is several times quicker in statsmodels."""
    return np.array([score**power for power in range(degree + 1)]).T
