"""The record: every fact in a report. Each document is drawn from it alone."""

from __future__ import annotations

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from regdiag.catalog import CHECKS, MAIN_METRICS, MAIN_METRICS_FOR_COUNTS, TESTS
from regdiag.rules import metric_key

FORMAT = 1
# The name under which the PDF carries the record.
ATTACHMENT = "regdiag-record.json"
# In `blocks`, this and a segment's name head the shifts of its levels' RMSE.
SEGMENT_BLOCKS = "segment "
# A version that the user does not name is this much of the fingerprint.
DEFAULT_VERSION_LENGTH = 8


def significant(value: float) -> float:
    return float(f"{value:.6g}") + 0.0


Number = Annotated[float, AfterValidator(significant)]
Verdict = Literal["pass", "warn", "fail", "not_run"]
Direction = Literal["better", "worse", "same", "not_comparable"]


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Model(Fact):
    name: str
    version: str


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
    many_zeros: bool = Field(description="Whether the actuals are counts, a fifth or more of them zero.")
    remarks: tuple[str, ...] = Field(description="What a reader must know before trusting the figures.")
    fingerprint: str
    test_fingerprint: str = Field(description="Covers only keys, weights and actuals.")


class Metric(Fact):
    """A value with its 95% interval, or the reason why it has none."""

    value: Number | None
    low: Number | None = None
    high: Number | None = None
    why: str | None = None
    note: str | None = None


class Statistic(Fact):
    statistic: Number | None = None
    p_value: Number | None = None
    df: int | None = None
    why: str | None = None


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
    summary: str
    size: Number | None = None
    tests: dict[str, Statistic] = {}
    rows: RowList | None = None


class Level(Fact):
    """The error in one level of a segment. `share` is its fraction of all squared error."""

    rows: int
    r2: Number | None
    rmse: Number
    mae: Number
    bias: Number
    share: Number
    small: bool = False
    coverage: Number | None = Field(default=None, description="Percentage of actuals inside the prediction interval.")
    why: str | None = None


class Breakdown(Fact):
    """What one segment column shows. `segments` lists only the worst of very many levels."""

    levels: int
    summary: str


class Hypothesis(Fact):
    kind: str
    title: str = Field(description="One line that names the cause and its place.")
    columns: tuple[str, ...] = ()
    where: str = ""
    at: int | float | str | None = None
    share: Number | None = Field(default=None, description="Fraction of the squared error.")
    rmse_after: Number | None = Field(default=None, description="RMSE after this fix and those ranked above it.")
    evidence: str
    gain: str = Field(default="", description="The share and the RMSE after the fix, in words.")
    symptoms: tuple[str, ...] = ()
    verify: str
    fix: str


class LevelResult(Fact):
    value: Number | None
    passed: bool | None


class Gate(Fact):
    """One release criterion. `passed` is null when it was skipped."""

    rule: str
    metric: str | None = None
    each: str | None = None
    value: Number | str | None = None
    limit: Number | None = None
    passed: bool | None
    warn_only: bool = False
    action: str | None = None
    why: str | None = None
    levels: dict[str, LevelResult] = {}

    @property
    def is_relative(self) -> bool:
        return "baseline" in self.rule.lower()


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
    matched_rows: int | None
    basis: str = Field(description="Which rows were compared, in words.")
    headline: str
    caveats: tuple[str, ...] = Field(description="What the average hides.")
    metrics: dict[str, Change]
    segments: dict[str, dict[str, Change]] = Field(description="RMSE by level.")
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
    kind: Literal["number", "time", "percent"] = "number"
    names: tuple[str, ...] = Field(default=(), description="Labels for the positions 0, 1, 2 and so on.")


class Mark(Fact):
    """One layer of a plot. `low` and `high` bound y, or x in "ranges". `counts` go from the bottom up."""

    kind: Literal[
        "points",
        "flagged",
        "density",
        "heat",
        "line",
        "guide",
        "band",
        "bars",
        "means",
        "hline",
        "vline",
        "required",
        "ranges",
    ]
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
    format: Literal[1] = 1
    model: Model
    regdiag: str
    settings: dict[str, JsonValue]
    data: Data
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
    searched: str = Field(description="What the search for causes covered.")
    blocks: dict[str, dict[str, tuple[float, ...]]] = Field(
        description="How far each figure moves when one fixed block of rows is left out. Pairs two saved reports."
    )
    gate_levels: dict[str, GateLevels] = {}
    plots: dict[str, Plot]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """What the documents rely on, so that a damaged file is refused when it is opened."""
        keys = [*self.metrics, *(gate.metric for gate in self.gates if gate.metric)]
        if self.comparison:
            keys += [*self.comparison.metrics, *(self.comparison.scorecard.parts if self.comparison.scorecard else ())]
        for key in keys:
            metric_key(key)
        tests = {name for check in self.checks.values() for name in check.tests}
        if not (self.checks.keys() <= CHECKS.keys() and tests <= TESTS.keys()):
            raise ValueError("it names an unknown check or test")
        needed = {*MAIN_METRICS, *MAIN_METRICS_FOR_COUNTS, "missing_predictions"}
        if not needed <= self.metrics.keys() or self.metrics["rmse"].value is None:
            raise ValueError("a main metric is missing")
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
    def main_metrics(self) -> tuple[str, ...]:
        return MAIN_METRICS_FOR_COUNTS if self.data.many_zeros else MAIN_METRICS

    @property
    def passed(self) -> bool | None:
        """Whether the version may ship, or None when no criteria are set."""
        if not self.gates:
            return None
        return all(gate.passed is not False or gate.warn_only for gate in self.gates)


def hypothesis_plot(rank: int) -> str:
    """The key in `plots` of the figure for the hypothesis with this rank, from 1."""
    return f"hypothesis_{rank}"
