"""Every setting, declared once. Each is a flag, a key in regdiag.toml, a Python keyword and a query parameter."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from regdiag.catalog import WITHIN, tolerance_name
from regdiag.errors import InputError, did_you_mean
from regdiag.rules import NO_MISSING_PREDICTIONS, CheckRule, MetricRule, metric_key, parse_rule

FORMATS = ("pdf", "html", "md", "json")
# A list is plural in TOML and Python, and a repeated singular flag.
SINGULAR = {"segments": "segment", "features": "feature", "tolerances": "tolerance", "gates": "gate", "notes": "note"}
REPEATED = {*SINGULAR, "entity", "where", "ignore", "scorecard", "bounds"}
# The settings that each name one column.
COLUMN_ROLES = ("actual", "predicted", "time", "horizon", "split", "id", "weight", "lower", "upper")
# These say where files lie and how they are spelled, so they stay out of the record.
UNRECORDED = {"out", "templates", "sep", "decimal", "date_format", "encoding", "sheet"}
WINDOW = re.compile(r"([1-9]\d{0,8}) ?(min|h|d|w|)", re.IGNORECASE)
# What a saved baseline holds for each level of a segment.
LEVEL_METRICS = ("rmse", "mae", "r2", "bias")


def flag(name: str) -> str:
    return "--" + SINGULAR.get(name, name).replace("_", "-")


def _items(value: Any) -> list[Any]:
    """One value or several. An empty name stands for none, as in --segment ""."""
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return [item for item in (value if several else [value]) if item != ""]


def _pairs(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(str(key), item) for key, item in value.items()]
    parts = [str(item).partition("=") for item in _items(value)]
    if typed := next((key for key, equals, _ in parts if not equals), None):
        raise ValueError(f'"{typed}" has no "=". Write it as name=value')
    return [(key.strip(), item.strip()) for key, _, item in parts]


def _filters(value: Any) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for column, wanted in _pairs(value):
        filters.setdefault(column, []).extend(map(str, _items(wanted) or [""]))
    return filters


def _weights(value: Any) -> dict[str, Any]:
    weights: dict[str, Any] = {}
    for key, weight in _pairs(value):
        # TOML reads an unquoted within_0.25 as a table within_0 that holds the key 25.
        dotted = {f"{key}.{rest}": item for rest, item in weight.items()} if isinstance(weight, dict) else {key: weight}
        weights |= {metric_key(name): item for name, item in dotted.items()}
    return weights


def _bounds(value: Any) -> list[float | None]:
    ends = [end.strip().lower() for item in _items(value) for end in str(item).split(",")]
    if len(ends) != 2:
        raise ValueError("Give the lowest and the highest possible value, such as 0 100, or 0 none")
    low, high = (None if end in ("", "none") or math.isinf(float(end)) else float(end) for end in ends)
    if low is not None and high is not None and low >= high:
        raise ValueError("The lowest value must come first")
    return [low, high]


def _window(value: str) -> str:
    if not WINDOW.fullmatch(value):
        raise ValueError("Give a number of time steps, or a span such as 90min, 12h, 30D or 4W")
    return value


def _separator(value: str) -> str:
    value = "\t" if value in ("\\t", "tab") else value
    if not re.fullmatch(r"[\t !#-~]", value):
        raise ValueError('Give one character such as ; or |, or "tab"')
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_items)]
Name = Annotated[str, Field(min_length=1, max_length=500)]
Positive = Annotated[float, Field(gt=0, lt=1e70)]


class Declared(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        protected_namespaces=(),
    )


class GateSetting(Declared):
    rule: str
    action: str | None = None
    each: str | None = None
    min_rows: int = Field(default=30, ge=1)
    warn_only: bool = False

    @property
    def parsed(self) -> CheckRule | MetricRule:
        return parse_rule(self.rule)

    @property
    def metric(self) -> str | None:
        return rule.metric if isinstance(rule := self.parsed, MetricRule) else None

    @property
    def is_relative(self) -> bool:
        return isinstance(rule := self.parsed, MetricRule) and rule.factor is not None

    @model_validator(mode="before")
    @classmethod
    def _from_rule(cls, value: Any) -> Any:
        return {"rule": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_judgeable(self) -> Self:
        rule = self.parsed
        if self.each and (isinstance(rule, CheckRule) or rule.metric == "missing_predictions"):
            raise ValueError(f'"{self.rule}" is about the whole table. Leave out "each"')
        return self


class Settings(Declared):
    actual: str | None = Field(default=None, description="column of true values (default: the one with a usual name)")
    predicted: str | None = Field(
        default=None, description="column of predictions (default: the one with a usual name)"
    )
    time: str | None = Field(default=None, description='column that orders the rows (default: the dates; "" for none)')
    entity: Names = Field(default=(), description="column that tells apart series sharing time steps")
    horizon: str | None = Field(default=None, description="column of steps ahead in a backtest")
    split: str | None = Field(
        default=None, description='column that marks training, validation and test rows ("" for none)'
    )
    where: Annotated[dict[str, tuple[str, ...]], BeforeValidator(_filters)] = Field(
        default={}, description="keep only the rows with column=value"
    )
    segments: Names | None = Field(
        default=None, description='column to break the error down by; a:b crosses two; "" for none'
    )
    features: Names | None = Field(default=None, description="column to search for causes (default: every usable one)")
    ignore: Names = Field(default=(), description="column to leave out")
    id: str | None = Field(default=None, description="column that names the rows")
    weight: str | None = Field(default=None, description="column of sample weights")
    model: Name | None = Field(default=None, description="the model's name (default: the file's)")
    model_version: Name | None = Field(
        default=None, description="its version (default: the start of the data's fingerprint)"
    )
    unit: Name | None = Field(default=None, description="the target's unit, shown beside every figure")
    n_features: int | None = Field(default=None, ge=0, description="number of features, for adjusted R²")
    tolerances: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: list(dict.fromkeys(map(tolerance_name, _items(value)))))
    ] = Field(default=(), max_length=20, description="an error that the business accepts: 5, or 15% of the actual")
    under_cost: Positive = Field(default=1, description="cost of predicting too low, relative to too high (default: 1)")
    huber_delta: Positive | None = Field(
        default=None, description="δ of the Huber loss (default: the 85th percentile error)"
    )
    bounds: Annotated[tuple[float | None, float | None], BeforeValidator(_bounds)] | None = Field(
        default=None, description="lowest and highest possible value, such as 0 100 or 0 none"
    )
    window: Annotated[str, AfterValidator(_window)] | None = Field(
        default=None, description="span of the rolling R², such as 30D (default: a tenth of the rows)"
    )
    lower: str | None = Field(default=None, description="column with the lower end of a prediction interval")
    upper: str | None = Field(default=None, description="column with its upper end")
    coverage: float | None = Field(
        default=None, gt=1, lt=100, description="percentage of actuals that it should hold, as 90"
    )
    train: Path | None = Field(default=None, description="the training table, for shift checks and out-of-sample R²")
    baseline: str | None = Field(
        default=None, description='a column, a predictions file, a saved report, a saved version, or "previous"'
    )
    gates: Annotated[tuple[GateSetting, ...], BeforeValidator(_items)] = Field(
        default=(), max_length=100, description='a release criterion, such as "mae <= 3.5"'
    )
    allow_no_baseline: bool = Field(default=False, description="skip the gates against the baseline if there is none")
    scorecard: Annotated[dict[str, Positive], BeforeValidator(_weights)] = Field(
        default={}, description="metric=weight, for naming the better version"
    )
    notes: Annotated[dict[str, str], BeforeValidator(lambda value: {key: str(note) for key, note in _pairs(value)})] = (
        Field(default={}, description="key=value for the first page: commit, ticket, author")
    )
    confidential: bool = Field(default=False, description="show no single row in any format")
    sep: Annotated[str, AfterValidator(_separator)] | None = Field(
        default=None, description="the character between columns"
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark")
    date_format: str | None = Field(default=None, description="how dates are spelled, such as %d/%m/%Y")
    encoding: str = Field(default="utf-8", description="the text encoding (default: utf-8)")
    sheet: str | None = Field(default=None, description="the sheet of a workbook")
    templates: Path | None = Field(default=None, description="a folder whose templates override ours, block by block")
    paper: Annotated[Literal["A4", "Letter"], BeforeValidator(lambda value: str(value).capitalize())] = Field(
        default="A4", description="A4 (default) or Letter"
    )
    out: Path = Field(default=Path("reports"), description="the folder of saved reports (default: reports)")

    @model_validator(mode="after")
    def _interval_is_whole(self) -> Self:
        if len({self.lower is None, self.upper is None, self.coverage is None}) > 1:
            raise ValueError("A prediction interval needs all of --lower, --upper and --coverage")
        return self

    @property
    def required_tolerances(self) -> list[str]:
        """Those that a gate or the scorecard names."""
        keys = [gate.metric for gate in self.gates if gate.metric]
        return [key.removeprefix(WITHIN) for key in (*keys, *self.scorecard) if key.startswith(WITHIN)]

    def contract(self, *, has_baseline: bool) -> tuple[GateSetting, ...]:
        """The gates, with one on missing predictions unless they set a limit of their own that can be judged."""
        limits_missing = any(
            gate.metric == "missing_predictions" and (has_baseline or not gate.is_relative) for gate in self.gates
        )
        return (
            self.gates if limits_missing or not self.gates else (*self.gates, GateSetting(rule=NO_MISSING_PREDICTIONS))
        )

    @property
    def named_segments(self) -> list[str]:
        """Those listed, and those that a gate must hold in."""
        return [*(self.segments or ()), *(gate.each for gate in self.gates if gate.each)]

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def make_settings(values: Mapping[str, Any], source: str = "") -> Settings:
    """Checked settings. None means not given."""
    try:
        return Settings.model_validate({name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        raise InputError(source + _explained(error.errors()[0])) from None


def _explained(problem: Mapping[str, Any]) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "extra_forbidden":
        if len(place) == 1:
            return f'There is no setting "{place[0]}".{did_you_mean(place[0], Settings.model_fields)}'
        hint = did_you_mean(place[-1], GateSetting.model_fields)
        if place[-1] in Settings.model_fields:
            hint = " Move it above the first [[gates]]."
        return f'A gate has no key "{place[-1]}".{hint}'
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] != "value_error":
        message += f", but is {str(problem['input'])[:80]!r}" if problem["type"] != "missing" else f": {place[-1]}"
    message += "" if message.endswith((".", "?")) else "."
    return f"{place[0]} ({flag(place[0])}): {message}" if place else message


def checked_formats(formats: str | Iterable[str]) -> tuple[str, ...]:
    """The formats asked for, in our order. The JSON is always among them."""
    asked = {name.strip().lower() for item in _items(formats) for name in item.split(",")} - {""}
    if unknown := sorted(asked - set(FORMATS)):
        raise InputError(f'There is no format "{unknown[0]}". Choose from {", ".join(FORMATS)} with --format.')
    return tuple(name for name in FORMATS if name in asked or name == "json")
