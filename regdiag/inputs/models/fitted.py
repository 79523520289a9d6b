"""What a fitted model gives us: its predictions beside the actuals, and what it knows about them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from regdiag.data.rows import Predictions
from regdiag.data.test_set import Design, Forecast
from regdiag.errors import InputError
from regdiag.privacy.labels import shown_terms
from regdiag.stats.numeric import Floats

IN_SAMPLE = "The residuals are in-sample: the model was fitted on these rows, so new rows will score worse."
SCALED = "The tests use residuals divided by the spread that the model expects; the metrics use them as they are."
# In standard deviations of the actuals. No working model is typically that far off.
ANOTHER_SCALE = 2
WAY_OUT = "pass the predictions: regdiag.diagnose(X, actual=y, predicted=predictions)."


@dataclass(frozen=True)
class Fitted:
    """Every array has a row for each row of `features`, whether or not it can be scored."""

    name: str
    features: Any
    arrays: Mapping[str, Any]
    n_features: int | None = None
    remarks: tuple[str, ...] = ()
    expected_spread: Floats | None = None
    # The settings that the model states, such as its family or its quantile; and its own φ or α.
    claim: Mapping[str, Any] = field(default_factory=dict)
    dispersion: float | None = None
    shrinks_groups: bool = False
    # Whether it was fitted to a transformed target, and turns its predictions back.
    transforms_back: bool = False
    inputs: frozenset[str] = frozenset()
    design: Design | None = None
    # Replaces the caller's training rows when their actuals are on another scale than the model's.
    train: Any = None
    # A formula's left side, such as np.log(price), if that transforms the target.
    scale: str | None = None

    def check_scale(self, rows: Predictions) -> None:
        """Beside logarithms, a baseline in the raw unit would look so poor that any model passes against it."""
        if self.scale and abs(np.median(rows.residual)) > ANOTHER_SCALE * rows.actual.std():
            raise InputError(f"The baseline's predictions are not on the scale of {self.scale}. Transform them too.")

    def attached_to(self, forecast: Forecast) -> Forecast:
        """The forecast made from these rows, with the fit's own facts put in the same order."""
        positions = forecast.rows.row_number - 1
        rows, design, remarks = forecast.rows, self.design, self.remarks
        known: Any = {
            "has_transformed_target": bool(self.scale) or self.transforms_back,
            "shrinks_groups": self.shrinks_groups,
        }
        rows = replace(rows, claim=replace(rows.claim, features=self.inputs, **known))
        if self.expected_spread is not None and not rows.claim.family:
            spread = self.expected_spread[positions] / rows.exposures
            typical = float(np.median(spread))
            if np.isfinite(spread).all() and typical > 0:
                rows, remarks = replace(rows, expected_spread=np.maximum(spread / typical, 1e-6)), (*remarks, SCALED)
        # Leverage belongs to the whole fit, and would be wrong for a filtered part of it.
        if design and len(positions) == np.isfinite(design.residual).sum():
            design = Design(design.matrix[positions], design.residual[positions], shown_terms(design.names, forecast))
        else:
            design = None
        return replace(forecast, rows=rows, design=design, remarks=(*remarks, *forecast.remarks))


@contextmanager
def refusing_failure(task: str) -> Iterator[None]:
    """Around a call into the model's library, which may raise anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(f"The model could not {task}: {reason}. Correct that, or {WAY_OUT}") from error
