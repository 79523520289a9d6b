"""Which columns hold the actual and the predictions, as a person would tell: by their headers, then by their values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regdiag import words
from regdiag.data import headers
from regdiag.data.labels import NAMES_A_THING
from regdiag.inputs.arrow import CellError, floats, is_text
from regdiag.inputs.names import USUAL, quantile_in_name
from regdiag.inputs.table import Table, simplified
from regdiag.inputs.text.numbers import legible_numbers
from regdiag.stats.numeric import Floats, correlation, stratified_positions

ROWS = 2_000
# Beside a word for the prediction or the actual, these name something about it.
ABOUT = frozenset(
    """id idx index no number horizon step steps lead date time timestamp origin version rank class flag lower upper lo
    hi std sd se var variance sigma width halfwidth interval ci diff difference delta gap abs ratio minus""".split()
)
# forecast_hour counts hours, and predicted_hours may be the prediction. So these yield to any other column.
CALENDAR = frozenset("hour day week month year weekday period min max low high".split())
# Figures that stand beside a forecast and are not what happened.
PLANS = frozenset("budget plan planned quota goal capacity".split())
# A lone prediction with one of these is likely to have a rival under some other name.
SECOND_BEST = frozenset("baseline benchmark naive old".split())
# These are also the names of coordinates and classes.
WEAK = {"y", "target", "label", "obs"}
# An actual lies within so many of its deviations of the predictions, or within this of their size.
NEAR, CLOSE = 1.0, 0.15


@dataclass(frozen=True)
class Guess:
    table: Table
    free: Sequence[str]
    # In a backtest, a model's column may have any name.
    is_backtest: bool = False

    @cached_property
    def _numeric(self) -> list[str]:
        """What could be on the target's scale."""
        is_amount = (one for one in self.free if self.table.kind(one) == "numbers" or self.table.holds_durations(one))
        return [
            name for name in is_amount if not NAMES_A_THING.search(name) and not headers.mentions(name, headers.ERROR)
        ]

    @cached_property
    def _some(self) -> Table:
        # Any decimal mark will do here. If it is in doubt, reading the chosen columns says so.
        table = self.table.take(stratified_positions(self.table.length, ROWS))
        return replace(table, spelling=replace(table.spelling, usual_mark=table.spelling.usual_mark or "."))

    @cached_property
    def _read(self) -> dict[str, Floats]:
        return {}

    def _values(self, name: str) -> Floats:
        if name not in self._read:
            try:
                values = self._some.amounts(name)
            except CellError:  # A mistyped cell must not hide its column. Reading the chosen columns names it.
                raw, mark = self._some.raw(name), self._some.spelling.usual_mark or "."
                values = floats(legible_numbers(raw, mark)) if is_text(raw) else np.full(len(raw), np.nan)
            self._read[name] = np.where(np.abs(values) < 1e100, values, np.nan)
        return self._read[name]

    def _pair(self, first: str, second: str) -> Floats:
        both = np.array([self._values(first), self._values(second)])
        return np.asarray(both[:, np.isfinite(both).all(axis=0)])

    def is_on_scale(self, actual: str, predicted: str) -> bool:
        actuals, predictions = self._pair(actual, predicted)
        if not len(actuals):
            return False
        spread, offset = float(actuals.std()), abs(np.median(actuals - predictions))
        is_level = offset <= max(NEAR * spread, CLOSE * abs(np.median(actuals)))
        return bool(is_level and np.median(np.abs(actuals - predictions)) <= max(3 * NEAR * spread, offset))

    def _follows(self, actual: str, predicted: str) -> bool:
        """On one scale, and moving together."""
        actuals, predictions = self._pair(actual, predicted)
        if not self.is_on_scale(actual, predicted) or actuals.std() > 10 * predictions.std() > 0:
            return False
        return bool(
            correlation(actuals, predictions) > 0.2
            or np.abs(actuals - predictions).mean() <= CLOSE * abs(actuals.mean())
        )

    def _counts_up(self, name: str) -> bool:
        """A column called observation may number them."""
        steps = np.diff(self._values(name))
        is_counter = len(steps) > 3 and (steps >= 1).all() and steps.sum() < self.table.length
        return bool(is_counter and simplified(name) not in USUAL["actual"])

    def usual(self, role: str) -> list[str]:
        """By a usual name alone. Of several, those that hold numbers."""
        found = [name for name in self.free if simplified(name) in USUAL[role]]
        return [name for name in found if name in self._numeric] or found if found[1:] else found

    def _worded(self, vocabulary: frozenset[str]) -> list[str]:
        found = [
            name
            for name in self._numeric
            if headers.hints(name, vocabulary) and not headers.mentions(name, ABOUT - {"time"})
        ]
        return [name for name in found if not quantile_in_name(name)]

    def _plain(self, actual: str | None) -> list[str]:
        """Those whose headers call them predictions."""
        worded = [name for name in self._worded(headers.PREDICTION) if name != actual]
        plain = [name for name in worded if not headers.mentions(name, CALENDAR | {"time"})]
        by_value = [name for name in worded if name in plain or (self._follows(actual, name) if actual else not plain)]
        # PyCaret 2 writes Label, beside the target under its own name.
        return by_value or ["Label"] * ("Label" in self._numeric and not worded and actual != "Label")

    def predictions(self, actual: str | None) -> list[str]:
        """Every column that is plainly a prediction, of this actual if it is known."""
        plain = self._plain(actual)
        if not actual:
            return list(dict.fromkeys([*self.usual("predicted"), *plain]))
        others = [
            name
            for name in self._numeric
            if name != actual and not headers.mentions(name, ABOUT) and not quantile_in_name(name)
        ]
        intervals, is_open = headers.intervals_among(self.free), self.is_backtest
        is_open |= len(plain) == 1 and headers.mentions(plain[0], SECOND_BEST)
        models = [name for name in others if headers.mentions(name, headers.MODEL) or name in intervals]
        models += [
            name
            for name in others
            if is_open
            and not headers.mentions(name, headers.EARLIER | headers.ACTUAL | CALENDAR)
            and self._follows(actual, name)
        ]
        found = [name for name in models if self.is_on_scale(actual, name)]
        found += [name for name in plain if self._is_of(actual, name)]
        # One that is far off still stands beside its siblings.
        found += [name for name in plain if any(_stem(name) & _stem(one) for one in found)]
        return list(dict.fromkeys([*self.usual("predicted"), *(name for name in self.free if name in found)]))

    def _is_of(self, actual: str, predicted: str) -> bool:
        """A forecast of something else, such as the temperature, says so in its header."""
        own, theirs = _stem(predicted), _stem(actual)
        return (
            not own
            or bool(own & theirs)
            or (self._follows(actual, predicted) if theirs else self.is_on_scale(actual, predicted))
        )

    def actuals(self, predictions: Sequence[str]) -> list[str]:
        """The columns that could each be the actual. One is an answer."""
        usual = [name for name in self.usual("actual") if name not in predictions]
        worded = (
            name for name in self._worded(headers.ACTUAL | WEAK) if not headers.mentions(name, headers.PREDICTION)
        )
        named = usual or [name for name in worded if name not in predictions and not self._counts_up(name)]
        if not predictions or (len(usual) == 1 and simplified(usual[0]) not in WEAK):
            return named

        def meets(test: Callable[[str, str], object], names: Sequence[str]) -> list[str]:
            return [name for name in names if any(test(name, one) for one in predictions)]

        made = headers.PREDICTION | headers.MODEL | headers.EARLIER | PLANS
        others = [
            name
            for name in self._numeric
            if name not in predictions and not quantile_in_name(name) and not headers.mentions(name, made)
        ]
        if twins := meets(lambda name, one: _stem(name) == _stem(one) != set(), others):
            return [name for name in twins if headers.mentions(name, headers.ACTUAL)] or twins
        fitting = meets(self.is_on_scale, named)
        if fitting and usual and set(predictions) <= set(self.usual("predicted")):
            return fitting
        others = [
            name for name in others if not headers.mentions(name, ABOUT) and simplified(name) not in USUAL["time"]
        ]
        near = meets(self._follows, [name for name in others if name not in named])
        if fitting:  # A word such as target or real may be there for another reason.
            return (
                fitting
                if self.is_backtest
                or any(not _stem(name) - WEAK for name in fitting if not headers.mentions(name, {"target"}))
                else [*fitting, *near]
            )
        if named:  # On another scale it is still the actual, unless a better one shows that it is something else.
            return near if len(near) == 1 and "x" in self.free else [*named, *near]
        near = near or meets(self.is_on_scale, others) * (len(others) == 1)
        if proven := [name for name in near if self._gives_an_error_column(name, predictions)]:
            return proven
        return meets(lambda name, one: not _stem(one) or _stem(name) & _stem(one), near)

    def _gives_an_error_column(self, actual: str, predictions: Sequence[str]) -> bool:
        errors = [
            self._values(name)
            for name in self.free
            if headers.mentions(name, headers.ERROR | {"diff", "difference"}) and self.table.kind(name) == "numbers"
        ]
        sizes = [np.abs(self._values(actual) - self._values(name)) for name in predictions]
        return any(np.mean(np.abs(np.abs(error) - size) <= 0.02 * size) > 0.7 for error in errors for size in sizes)


def _stem(name: str) -> set[str]:
    """What it is of: price, for Predicted_Price."""
    for word in headers.PREDICTION | headers.ACTUAL:
        name = name.replace(word, " ") if word >= headers.UNSPACED else name
    return (
        {*words.words_in(name)}
        - headers.PREDICTION
        - headers.ACTUAL
        - headers.MODEL
        - {"value", "values", "label", "mean", "median", "final", "test"}
    )
