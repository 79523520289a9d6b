"""The record: every fact in a report. Each document is drawn from it alone."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from regdiag import words
from regdiag.losses import Link
from regdiag.plugins import Better

FORMAT = 2
# The name under which the PDF carries the record.
ATTACHMENT = "regdiag-record.json"
# In `blocks`, this and a segment's name head the shifts of its levels' scores.
SEGMENT_BLOCKS = "segment "
RATIO = "actual_over_expected"
# A version that the user does not name is this much of the fingerprint.
DEFAULT_VERSION_LENGTH = 8


def significant(value: float) -> float:
    """To six digits. A tie at the seventh goes one way, whatever the last bits of its sum."""
    return float(f"{float(f'{value:.11g}'):.6g}") + 0.0


Number = Annotated[float, AfterValidator(significant)]
Scale = Literal["target", "squared", "percent", "r2", "ratio", "number", "rows", "own"]
Sign = Literal["bias", "slope", "spread", "heavy_tails", "memory"]
AxisKind = Literal["number", "time", "percent", "log"]
OfRows = Literal["points", "flagged"]
OfGroups = Literal["density", "heat", "line", "band", "bars", "means", "ranges"]
Guide = Literal["guide", "hline", "vline", "required"]
Verdict = Literal["pass", "warn", "fail", "not_run"]
Direction = Literal["better", "worse", "same", "not_comparable"]


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Model(Fact):
    name: str
    version: str


class Objective(Fact):
    """The loss that the model is judged by."""

    metric: str = Field(description="The metric that leads, and by which levels are ranked and compared.")
    name: str = Field(description="What every `share` is a share of.")
    claim: str | None = Field(default=None, description="The family or the quantile that the model claims, in words.")
    cards: tuple[str, ...] = Field(default=(), description="The metrics for page one, if not the usual ones.")

    @property
    def has_family(self) -> bool:
        return RATIO in self.cards


class Data(Fact):
    """What was read, scored, dropped and ignored."""

    rows: int
    rows_dropped: int = Field(description="Rows that should have been scored and could not be.")
    missing_actuals: int
    missing_predictions: int
    set_aside: dict[str, int] = Field(description="Rows not meant to be scored, by reason.")
    columns: dict[str, str | tuple[str, ...] | None]
    ignored: dict[str, str] = Field(description="Columns left out, each with its reason.")
    withheld: dict[str, str] = Field(default={}, description="Columns in use whose labels are not shown, and why.")
    period: tuple[str, str] | None
    step: float | None = Field(default=None, description="In a backtest, the shortest time between two steps.")
    utc_offsets: tuple[float, ...] | None = Field(default=None, description="In seconds, if the times have a zone.")
    many_zeros: bool = Field(description="Whether the actuals are counts, a fifth or more of them zero.")
    unmatched: dict[Literal["predictions", "actuals"], int] = Field(
        default={}, description="With a second table of actuals, the rows of each that the other lacks."
    )
    remarks: tuple[str, ...] = Field(description="What a reader must know before trusting the figures.")
    fingerprint: str
    test_fingerprint: str = Field(description="Covers only keys, weights and actuals.")
    pairing: str | None = Field(description="Equal in reports whose blocks hold the same rows. Null from format 1.")


class Metric(Fact):
    """A value with its 95% interval, or the reason why it has none."""

    value: Number | None
    low: Number | None = None
    high: Number | None = None
    why: str | None = None
    note: str | None = None
    label: str
    unit: str | None = None
    scale: Scale
    better: Better
    ideal: Number | None = Field(default=None, description="The best value, where `better` is ideal.")
    meaning: str
    gloss: str | None = None
    parameters: dict[str, float | str | None] = Field(default={}, description="What must agree for a comparison.")

    def digits(self, value: float, digits: int = 3) -> str:
        """A value of this metric as text, without its unit."""
        if self.scale == "rows":
            return f"{value:,.0f}".replace("-", "−")
        return words.r_squared(value) if self.scale == "r2" and digits == 3 else words.number(value, digits)

    def shortfall(self, value: float) -> float:
        """A value on a scale where lower is better."""
        return {"lower": value, "higher": -value}.get(self.better, abs(value - (self.ideal or 0)))

    def amount(self, value: float, digits: int = 3) -> str:
        return words.with_unit(self.digits(value, digits), self.unit)


class Statistic(Fact):
    statistic: Number | None = None
    p_value: Number | None = None
    df: int | None = None
    why: str | None = None
    label: str = ""


class Row(Fact):
    id: str
    time: str | None = None
    segment: str | None = None
    actual: float
    predicted: float
    residual: Number


class RowList(Fact):
    """How many rows there are of some kind, and the worst ten."""

    count: int
    worst: tuple[Row, ...]


class Check(Fact):
    verdict: Verdict
    label: str = ""
    summary: str
    size: Number | None = None
    tests: dict[str, Statistic] = {}
    rows: RowList | None = None


class Level(Fact):
    """The error in one level of a segment. `share` is its fraction of all loss. Further keys are metrics."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Number | None]

    rows: int
    r2: Number | None
    rmse: Number
    mae: Number
    bias: Number
    share: Number
    small: bool = False
    coverage: Number | None = Field(default=None, description="Percentage of actuals inside the prediction interval.")
    why: str | None = None

    @property
    def ratio_interval(self) -> tuple[float, float] | None:
        """Of actual over expected."""
        low, high = (getattr(self, f"{RATIO}_{end}", None) for end in ("low", "high"))
        return None if low is None or high is None or getattr(self, RATIO) is None else (low, high)

    @property
    def surely_off(self) -> float | None:
        """How far that interval lies from 1."""
        return max(ends[0] - 1, 1 / (ends[1] or 1e-9) - 1, 0) if (ends := self.ratio_interval) else None


class Breakdown(Fact):
    """What one segment column shows. `segments` lists only the worst of very many levels."""

    levels: int
    summary: str


class Condition(Fact):
    """The rows with one of these levels, or with low < value ≤ high. With neither, a pattern over all the levels."""

    column: str
    levels: tuple[str, ...] = ()
    low: float | str | None = Field(default=None, description="A number, or an ISO time.")
    high: float | str | None = None


class Factor(Fact):
    """A function of one thing about a row: by `levels`, a curve through `knots`, a range, or else the thing itself.

    With `labels`, or with `knots` and no `heights`, it is an axis of its term's grid.
    """

    of: Literal["prediction", "number", "level", "missing", "time", "hour", "weekday", "day", "month", "date", "step"]
    column: str | None = None
    period: int | None = Field(default=None, description="The length of a cycle of steps.")
    levels: dict[str, Number] = Field(default={}, description="The value for each label, and 0 for any other.")
    labels: tuple[str, ...] = ()
    knots: tuple[float, ...] = Field(default=(), description="Joined by straight pieces, and level beyond the ends.")
    heights: tuple[Number, ...] = ()
    missing: Number = Field(default=0, description="The value where the number is missing.")
    low: float | None = Field(default=None, description="With `high`: 1 where low < value ≤ high, and 0 elsewhere.")
    high: float | None = None
    transform: Literal["exp", "exp10", "square"] | None = None

    @property
    def nodes(self) -> int:
        """As an axis, or 0 if it is none. After the knots comes a node for a missing number."""
        return len(self.labels) or (len(self.knots) + 1 if self.knots and not self.heights else 0)


class Summand(Fact):
    coefficient: float
    factors: tuple[Factor, ...] = ()
    grid: tuple[Number, ...] = Field(default=(), description="The value at each node, the last axis changing fastest.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.grid and len(self.grid) != math.prod(factor.nodes or 1 for factor in self.factors):
            raise ValueError("a node is missing")
        return self


class Correction(Fact):
    """A sum of coefficients times factors. A prediction p gains that, or with a link that times p or p(1 − p)."""

    terms: tuple[Summand, ...]
    link: Link = "identity"
    floor: float = Field(default=0, description="With a link, p counts as at least this far from an impossible value.")
    non_negative: bool = Field(default=False, description="Whether it stops short of making a prediction negative.")


class Hypothesis(Fact):
    kind: str
    title: str = Field(description="One line that names the cause and its place.")
    columns: tuple[str, ...] = ()
    where: str = ""
    conditions: tuple[Condition, ...] = Field(default=(), description="The place, if it is in columns.")
    at: int | float | str | None = None
    share: Number | None = Field(default=None, description="Fraction of the loss.")
    rmse_after: Number | None = Field(default=None, description="The leading metric after this fix and those above it.")
    evidence: str
    gain: str = Field(default="", description="The share and the RMSE after the fix, in words.")
    signs: tuple[Sign, ...] = Field(default=(), description="What goes when it is fixed, which `symptoms` words.")
    symptoms: tuple[str, ...] = ()
    verify: str
    fix: str
    correction: Correction | None = Field(default=None, description="Null where none can be applied to other rows.")
    only_within: Literal["period", "series"] | None = Field(
        default=None, description="Set where the gain should not be expected after this period, or in other series."
    )


class Slice(Fact):
    """A place in the table that is off beyond chance, or in a comparison worse."""

    conditions: tuple[Condition, ...]
    where: str
    rows: int
    bias: Number
    actual_over_expected: Number | None
    share: Number = Field(description="The fraction of the loss that these rows hold.")
    score: Number = Field(description="The loss's metric there.")
    old: Number | None = Field(default=None, description="In a comparison, the baseline's.")


class Headroom(Fact):
    """The share of the loss that a flexible model of the same columns would remove, with its 95% interval."""

    value: Number | None = None
    low: Number | None = None
    high: Number | None = None
    why: str | None = None


class LevelResult(Fact):
    value: Number | None
    passed: bool | None


class Gate(Fact):
    """One release criterion. `passed` is null when it was skipped."""

    rule: str
    metric: str | None = None
    check: str | None = None
    relative: bool = Field(default=False, description="Whether its limit follows the baseline.")
    each: str | None = None
    value: Number | str | None = None
    limit: Number | None = None
    passed: bool | None
    warn_only: bool = False
    action: str | None = None
    why: str | None = None
    levels: dict[str, LevelResult] = {}


class GateLevels(Fact):
    """A segment's levels, kept for the next version's gates against the baseline."""

    edges: dict[str, tuple[float, ...]] = Field(description="Where a column of measurements was cut into ranges.")
    labels: tuple[str, ...]
    values: dict[str, tuple[Number | None, ...]] = Field(description="Each metric, in the order of the labels.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if any(len(values) != len(self.labels) for values in self.values.values()):
            raise ValueError("a level is missing")
        return self


class Change(Fact):
    """Old against new. `low` and `high` bound new minus old."""

    old: Number | None
    new: Number | None
    low: Number | None = None
    high: Number | None = None
    verdict: Direction
    why: str | None = None


class ScorePart(Fact):
    weight: Number
    gain: Number | None = Field(description="Relative change, positive when the new version is better.")
    part: Number | None


class Scorecard(Fact):
    winner: Literal["new", "old", "tie", "undecided"]
    score: Number | None
    parts: dict[str, ScorePart]
    summary: str


class Comparison(Fact):
    baseline: str
    paired: bool
    unpaired_by: Literal["test_set", "order", "format"] | None = None
    matched_rows: int | None
    basis: str = Field(description="Which rows were compared, in words.")
    headline: str
    caveats: tuple[str, ...] = Field(description="What the average hides.")
    metrics: dict[str, Change]
    segments: dict[str, dict[str, Change]] = Field(description="The loss's metric by level.")
    slices: tuple[Slice, ...] | None = Field(default=None, description="Where it got worse. Null without both's rows.")
    checks: dict[str, tuple[Verdict, Verdict]] = Field(description="Verdicts that changed: old, new.")
    hypotheses: dict[Literal["new", "gone", "still"], tuple[str, ...]]
    scorecard: Scorecard | None


class Residuals(Fact):
    quantiles: dict[str, Number]
    gap: str = Field(description="What the gap between RMSE and MAE says.")
    worst: tuple[Row, ...]
    beyond_3_sigma: int


class Influence(Fact):
    id: str
    leverage: Number
    cooks_distance: Number | None


class LinearFit(Fact):
    summary: str
    influential: tuple[Influence, ...]
    variance_inflation: dict[str, Number | None] = Field(description="Null where the other terms give it exactly.")


class Axis(Fact):
    label: str
    low: float
    high: float
    kind: AxisKind = Field(default="number", description="On a log axis, every coordinate is a base-10 logarithm.")
    names: tuple[str, ...] = Field(default=(), description="Labels for the positions 0, 1, 2 and so on.")


class Mark(Fact):
    """One layer of a plot. `low` and `high` bound y, or x in "ranges". `counts` go from the bottom up."""

    kind: Literal[OfRows, OfGroups, Guide]
    label: str = ""
    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    counts: tuple[tuple[int, ...], ...] = ()


class Plot(Fact):
    title: str
    caption: str
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]


class Record(Fact):
    format: Literal[2] = 2
    model: Model
    regdiag: str
    settings: dict[str, JsonValue]
    data: Data
    loss: Objective
    gates: tuple[Gate, ...] = ()
    metrics: dict[str, Metric]
    checks: dict[str, Check]
    residuals: Residuals
    segments: dict[str, dict[str, Level]]
    breakdowns: dict[str, Breakdown]
    worst_series: dict[str, Level] = {}
    splits: dict[str, Level] = {}
    moved_features: dict[str, Number] = Field(default={}, description="Distance from training, from 0 to 1.")
    linear_fit: LinearFit | None = None
    comparison: Comparison | None = None
    hypotheses: tuple[Hypothesis, ...]
    headroom: Headroom = Field(default_factory=Headroom)
    slices: tuple[Slice, ...] | None = Field(default=None, description="Null if they were not searched for.")
    searched: str = Field(description="What the search for causes covered.")
    blocks: dict[str, dict[str, tuple[float, ...]]] = Field(
        description="How far each figure moves when one fixed block of rows is left out. Pairs two saved reports."
    )
    gate_levels: dict[str, GateLevels] = {}
    plots: dict[str, Plot]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """What the documents rely on, so that a damaged file is refused when it is opened."""
        needed = [*self.main_metrics, "mae", "missing_predictions", *(one.metric for one in self.gates if one.metric)]
        checks = [gate.check for gate in self.gates if gate.check]
        if self.comparison:
            needed += [*self.comparison.metrics, *(card.parts if (card := self.comparison.scorecard) else ())]
            checks += self.comparison.checks
        if not self.metrics.keys() >= {*needed} or self.leading.value is None:
            raise ValueError("a metric is missing")
        if not self.checks.keys() >= {*checks}:
            raise ValueError("a check is missing")
        if self.segments.keys() != self.breakdowns.keys():
            raise ValueError("a segment is missing")
        return self

    @property
    def has_named_version(self) -> bool:
        default = re.escape(self.data.fingerprint[:DEFAULT_VERSION_LENGTH])
        return not re.fullmatch(rf"{default}(-\d+)?", self.model.version)

    def as_version(self, version: str) -> Self:
        model = Model(name=self.model.name, version=version)
        return self.model_copy(update={"model": model, "settings": self.settings | {"model_version": version}})

    @property
    def unit(self) -> str | None:
        return None if (unit := self.settings.get("unit")) is None else str(unit)

    @property
    def is_confidential(self) -> bool:
        return bool(self.settings.get("confidential"))

    @property
    def leading(self) -> Metric:
        """The loss's own metric."""
        return self.metrics[self.loss.metric]

    def score(self, level: Level) -> float:
        return float(getattr(level, self.loss.metric))

    @property
    def main_metrics(self) -> tuple[str, ...]:
        """With many zeros, MAE rewards a forecast that is too low."""
        return self.loss.cards or (self.loss.metric, "bias_pct" if self.data.many_zeros else "mae", "r2", "bias")

    @property
    def passed(self) -> bool | None:
        """Whether the version may ship, or None when no criteria are set."""
        if not self.gates:
            return None
        return all(gate.passed is not False or gate.warn_only for gate in self.gates)


SYMPTOMS: dict[Sign, str] = {
    "bias": "a bias in the average prediction",
    "slope": "an error that follows the prediction",
    "spread": "an uneven spread of the errors",
    "heavy_tails": "heavy tails in the errors",
    "memory": "errors that linger from step to step",
}
# These kinds of cause can also be the symptom of another.
OWN_SIGN: dict[str, Sign] = {"bias": "bias", "miscalibration": "slope", "heteroscedasticity": "spread"}
OWN_SIGN["autocorrelation"] = "memory"


def hypothesis_plot(rank: int) -> str:
    """The key in `plots` of the figure for the hypothesis with this rank, from 1."""
    return f"hypothesis_{rank}"
