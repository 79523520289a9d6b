"""A constant offset."""

from collections.abc import Iterator

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.record.schema import Hypothesis

# Every richer offset contains this one, and must do clearly better to replace it.
PREFERENCE = 1.05


def propose(sample: Sample) -> Iterator[Pattern]:
    yield Pattern("bias", (), lambda errors: np.ones(len(errors.rows)), _describe, preference=PREFERENCE)


def _describe(errors: Errors, sample: Sample) -> Finding:
    mean = errors.mean(errors.residual)
    hypothesis = Hypothesis(
        kind="bias",
        title=f"Predictions seem to carry a constant offset, {errors.offset(mean)}",
        where="all rows",
        evidence=(
            f"Predictions run {errors.offset(mean)} on average, beside an RMSE of"
            f" {words.amount(errors.rmse, errors.rows.unit)}."
        ),
        verify=(
            "Take the mean residual of the training rows. If it is near zero, the level has moved since; "
            "otherwise look at the loss, or at a log target transformed back."
        ),
        fix="Refit the intercept on recent rows that the model has not seen, or retrain on squared error.",
    )
    caption = f"Predictions are {words.direction(mean)} over most of their range."
    return Finding(hypothesis, figures.along(None, caption, sample.rows.predicted, sample))
