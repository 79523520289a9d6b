"""The left side of a statsmodels formula. Predictions are on its scale, so the actuals are put on it too."""

import os
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regdiag.errors import InputError
from regdiag.inputs.frames import one_dimensional
from regdiag.inputs.models.fitted import WAY_OUT
from regdiag.inputs.models.tables import as_pandas, numbers, same
from regdiag.stats.numeric import Floats, is_whole

# A wrong scale misses by far more than a poor model does. Short of this ratio, neither reading of y is trusted.
DECISIVE = 5
QUOTED_OR_BARE_NAME = re.compile(r"""Q\((['"])(.*?)\1\)|`(.*?)`|([^\W\d]\w*)(?![\w(])""")
AS_DIGIT = {"False": "0", "True": "1", "0.0": "0", "1.0": "1"}


def formula_table(model: Any) -> pd.DataFrame | None:
    """The table that a formula was fitted on. It is the caller's own, and may have been changed since."""
    try:
        table = as_pandas(getattr(model.data, "frame", None))
    except ValueError:  # A dict whose values are not columns of one length.
        return None
    return table if isinstance(table, pd.DataFrame) else None


def shares(pairs: Any) -> Floats:
    """Successes as a share of successes and failures, which is what a binomial model predicts."""
    successes, failures = map(numbers, np.asarray(pairs).T)
    with np.errstate(all="ignore"):
        return successes / (successes + failures)


class Response:
    def __init__(self, model: Any) -> None:
        self.model, self.table = model, formula_table(model)
        self.has_formula = getattr(model, "formula", None) is not None
        self.is_pair = np.shape(model.data.orig_endog)[1:] == (2,)
        self.terms = [str(name) for name in np.atleast_1d(model.endog_names)] if self.has_formula else []
        known = [] if self.table is None else list(self.table)
        parts = [part for term in self.terms for part in QUOTED_OR_BARE_NAME.finditer(term)]
        names = [*self.terms, *(part[2] or part[3] or part[4] for part in parts)]
        self.variables = [name for name in dict.fromkeys(names) if name in known]
        is_one_name = len(self.terms) == 1 and (self.terms[0] in known or QUOTED_OR_BARE_NAME.fullmatch(self.terms[0]))
        self.is_plain = bool(is_one_name) or not self.has_formula

    @property
    def outcomes(self) -> list[str]:
        """The columns that hold the answer, and so are no features: price but not area in I(price / area)."""
        return [*self.variables[:1], *(name for name in self.variables[1:] if name in self.terms)]

    @property
    def remarks(self) -> tuple[str, ...]:
        if self.is_pair and not self._levels:
            return ("Every figure is about each row's share of successes.",)
        return () if self.is_plain else (f"Every figure is on the scale of the model's target, {self.terms[0]}.",)

    def computed(self, rows: pd.DataFrame) -> Floats | None:
        """The response of each row, if `rows` has the columns and the formula can be applied to them."""
        if not self.variables or not set(self.variables) <= set(rows):
            return None
        if self.is_plain:
            return numbers(rows[self.variables[0]])
        rows = rows[self.variables].reset_index(drop=True)
        values, first_half = self._evaluated(rows), self._evaluated(rows[: len(rows) // 2 + 1])
        # In I(y - y.mean()) each value depends on the other rows, so it means something else on new ones.
        if values is None or first_half is None:
            return None
        return values if same(values[: len(first_half)], first_half) else None

    def on_scale(self, rows: pd.DataFrame, given: Any, predicted: Floats) -> Floats:
        """The caller's actuals, raw or already transformed, on the scale of `predicted`."""
        values = numbers(given)
        if self.is_plain:
            if self.is_pair and (values > 1).any():
                raise InputError("The model predicts a share, and y holds counts. Pass successes and failures as y.")
            return values
        labels, computed = pd.Series(np.asarray(given)), self.computed(rows)
        if computed is not None and (
            (same(values, computed) and labels.dtype != bool)
            or any(_holds(rows[name], labels) for name in self.variables)
        ):
            return computed
        spelled = labels.dropna().astype(str).replace(AS_DIGIT)
        if self._levels and spelled.isin(self._levels).all():
            return numbers((spelled == self._levels[0]).reindex(labels.index))
        return self._likelier_reading(rows, values, predicted)

    def training_rows(self, train: Any) -> Any:
        """The caller's train= with its actuals on the model's scale, or None if they need no change."""
        if train is None or self.is_plain:
            return None
        if isinstance(train, str | os.PathLike):
            raise InputError(f"A file for train= cannot be put on the scale of {self.terms[0]}. Pass it as a table.")
        if np.ndim(train) == 1:
            given = one_dimensional("train", train)
            return self.on_scale(pd.DataFrame(index=range(len(given))), given, np.full(len(given), self._mean))
        train = as_pandas(train)
        computed = self.computed(train) if isinstance(train, pd.DataFrame) else None
        if computed is None:
            raise InputError(f"{self.terms[0]} cannot be computed from train=. Pass those values as train= instead.")
        return train.drop(columns=self.outcomes).assign(actual=computed)

    def _likelier_reading(self, rows: pd.DataFrame, values: Floats, predicted: Floats) -> Floats:
        """Nothing says whether y is raw, so the reading whose mean is far nearer to the predictions' is taken."""
        scorable = np.isfinite(values) & np.isfinite(predicted)

        def miss(reading: Floats) -> float:
            usable = scorable & np.isfinite(reading)
            if usable.sum() <= scorable.sum() / 2:  # Such as the logarithms of negative logarithms.
                return np.inf
            standard_error = np.std(self.model.endog) / np.sqrt(usable.sum())
            return float(max(abs(np.mean(reading[usable] - predicted[usable])), standard_error / 2))

        if self.table is not None and self.variables:
            outcome = next((name for name in self.variables if name not in rows), self.variables[0])
            transformed = self.computed(rows.assign(**{outcome: values}))
            raw = (raw := numbers(self.table[outcome]))[np.isfinite(raw)]
            if transformed is None:
                rival = abs(raw.mean() - self._mean) if len(raw) else 0
            elif same(transformed, values) or DECISIVE * (rival := miss(transformed)) < miss(values):
                return transformed
            # Small counts lie near their logarithms, but fractions are no counts.
            margin = 1 if is_whole(raw) and not is_whole(values) else DECISIVE
            if margin * miss(values) < rival:
                return values
        way_out = f"Keep the columns of the formula's left side in X and name one as y, or {WAY_OUT}"
        term = self.terms[0]
        raise InputError(f"The model predicts {term}, and y cannot be put on that scale with certainty. {way_out}")

    @property
    def _mean(self) -> float:
        return float(np.mean(self.model.endog))

    @cached_property
    def _levels(self) -> list[str]:
        """Of a boolean or categorical response. The model predicts the chance of the first, such as won[False]."""
        found = [re.search(r"\[(.*)\]$", term) for term in self.terms]
        levels = [AS_DIGIT.get(level[1], level[1]) for level in found if level]
        return levels if len(levels) == 2 else []

    def _evaluated(self, rows: pd.DataFrame) -> Floats | None:
        try:
            with np.errstate(all="ignore"):
                return _evaluate(self._design, rows)
        except Exception:  # A formula runs the caller's own code.
            return None

    @cached_property
    def _design(self) -> Any:
        """patsy's recipe. statsmodels may lose it with the rows that it drops: then it is rebuilt, and checked."""
        import patsy  # type: ignore[import-untyped]

        if (design := getattr(self.model.data.orig_endog, "design_info", None)) is not None:
            return design
        assert self.table is not None
        left, rows = self.model.formula.partition("~")[0], self.table.reset_index(drop=True)
        names = patsy.EvalEnvironment([{"np": np, "numpy": np}, vars(np)])
        design = patsy.dmatrix(f"0 + {left}", rows, eval_env=names).design_info
        return design if np.isin(self.model.endog, _evaluate(design, rows)).all() else None


def _evaluate(design: Any, rows: pd.DataFrame) -> Floats:
    import patsy

    matrix = patsy.build_design_matrices([design], rows, return_type="dataframe")[0].reindex(rows.index)
    return shares(matrix) if matrix.shape[1] == 2 else numbers(matrix.iloc[:, 0])


def _holds(column: Any, values: Any) -> bool:
    known = values.notna().to_numpy() & column.notna().to_numpy()
    return bool(known.any()) and np.array_equal(np.asarray(column)[known], np.asarray(values)[known])
