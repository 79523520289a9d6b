"""What a prediction needs besides the design matrix: offsets, exposures, inflation terms and random effects.

statsmodels keeps their values but not their source, and predicts new rows without them. So each is traced to the
training column that reproduces it on every fitted row, and then read from the same column of the new rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regdiag.errors import InputError
from regdiag.inputs.models.claims import is_of_counts, of_statsmodels
from regdiag.inputs.models.fitted import WAY_OUT
from regdiag.inputs.models.tables import numbers, same
from regdiag.stats.numeric import Floats

# Room for a logarithm that was taken in single precision.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Sources:
    """Each column that is known both for the fitted rows and for the `length` new ones."""

    pairs: list[tuple[Any, Any]]
    length: int

    def term(self, values: Floats, what: str) -> Floats:
        """A column or its logarithm, perhaps shifted as in log(days / 365)."""
        found = []
        with np.errstate(all="ignore"):
            for old, new in self.pairs:
                for scale in (np.positive, np.log):
                    shift = values - scale(numbers(old))
                    # Any constant column is some shift away from a constant term.
                    if np.ptp(shift) <= ROUNDING * np.ptp(values) and (np.ptp(values) or abs(shift[0]) < ROUNDING):
                        found.append(scale(numbers(new)) + shift.mean())
        if not found and not values.any():
            return np.zeros(self.length)
        return np.asarray(_agreed(found, what, lambda one, other: np.allclose(one, other, ROUNDING, ROUNDING, True)))

    def matrix(self, matrix: Floats, what: str) -> Floats:
        columns = [np.ones(self.length) if same(one, np.ones(len(one))) else self.term(one, what) for one in matrix.T]
        return np.column_stack(columns)

    def labels(self, values: Any, what: str) -> Any:
        found = [pd.Index(new) for old, new in self.pairs if pd.Index(np.asarray(old)).equals(pd.Index(values))]
        return _agreed(found, what, pd.Index.equals)


def predict_keywords(model: Any, sources: Sources) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    # The model holds the logarithm of its exposure, which is an offset like any other.
    given = {name: values for name in ("offset", "exposure") if (values := getattr(model, name, None)) is not None}
    offsets = [sources.term(np.broadcast_to(values, len(model.endog)), name) for name, values in given.items()]
    if offsets:
        keywords["offset"] = np.sum(offsets, axis=0)
    if getattr(model, "exposure", None) is not None:
        keywords["exposure"] = 1  # Or GeneralizedPoisson and NegativeBinomialP would add that of the fitted rows.
    if hasattr(model, "exog_infl"):
        keywords["exog_infl"] = sources.matrix(model.exog_infl, "inflation terms")
    return keywords


def sizes_of_rows(results: Any, sources: Sources) -> dict[str, Floats]:
    """The new rows' exposures, and their weights or trials if those can be traced."""
    model, found = results.model, {}
    if getattr(model, "exposure", None) is not None and is_of_counts(results):
        found["exposure"] = np.exp(sources.term(np.broadcast_to(model.exposure, len(model.endog)), "exposure"))
    if of_statsmodels(results)[0] and hasattr(model, "var_weights"):
        weights = model.var_weights * getattr(model, "n_trials", 1)
        pairs = [(numbers(old), numbers(new)) for old, new in sources.pairs] if np.max(weights) != 1 else []
        # With a response of hits and misses, the trials are the sum of two columns.
        hits = [(old, new) for old, new in pairs if np.allclose(old, model.endog * weights)]
        pairs += [(old + more, new + rest) for old, new in hits[:1] for more, rest in pairs]
        found |= next(({"weight": new} for old, new in pairs if np.allclose(old, weights)), {})
    return found


def random_effects(results: Any, sources: Sources) -> Floats:
    """Each row's share of its group's effects. A group that the model has not seen has their mean, zero."""
    model = results.model
    if model.k_vc:
        raise InputError(f"Variance components cannot be carried over to new rows. Instead, {WAY_OUT}")
    effects = pd.DataFrame([np.asarray(row) for row in results.random_effects.values()], list(results.random_effects))
    of_rows = effects.reindex(sources.labels(model.groups, "groups"), fill_value=0).to_numpy()
    return np.asarray((of_rows * sources.matrix(model.exog_re, "random slopes")).sum(axis=1))


def _agreed(found: list[Any], what: str, agree: Any) -> Any:
    if not found or not all(agree(found[0], other) for other in found[1:]):
        raise InputError(
            f"The model's {what} cannot be traced to one column of both X and the training table. Keep that column "
            f"in X (and, for a fit without a formula, pass the training table as train=), or {WAY_OUT}"
        )
    return found[0]
