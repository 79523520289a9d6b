"""What was asked. Each setting is declared once, as a flag, a key, a Python keyword and a query parameter."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from regdiag.errors import InputError, did_you_mean
from regdiag.rules import NO_MISSING_PREDICTIONS, CheckRule, MetricRule, metric_key, parse_rule, tolerance_name

FORMATS = ("pdf", "html", "md", "json")
WINDOW = re.compile(r"([1-9]\d{0,8}) ?(min|h|d|w|)", re.IGNORECASE)


@dataclass(frozen=True)
class Option:
    """What the command, regdiag.toml, Python, the service and the record need to know of a setting."""

    help: str
    # What `--help` calls its value.
    value: str = ""
    # Its type as a Python keyword.
    python: str = "str"
    # A list is plural in TOML and Python, and a repeated singular flag.
    singular: str | None = None
    is_repeated: bool = False
    # Starts a section of `--help`.
    heading: str | None = None
    is_column: bool = False
    # Relative to the regdiag.toml that holds it, and never for a request to set.
    is_path: bool = False
    # Where files lie and how they are spelled stays out of the record.
    is_recorded: bool = True
    # Under a server's gates, a request may change it: always, unless the server's file sets it, or never.
    request: Literal["free", "unless filed", "never"] = "unless filed"
    # Binds a request only under gates against the baseline.
    picks_baseline: bool = False


def setting(*option: Any, default: Any = None, **more: Any) -> Any:
    """A field of `Settings`, with its `Option`."""
    declared = Field(default)
    declared.metadata.append(Option(*option, **more))
    return declared


_column = partial(setting, value="COLUMN", python="str | Data", is_column=True)
_columns = partial(setting, value="COLUMN", python="str | Data", is_repeated=True)
_number = partial(setting, python="float", request="never")
_free = partial(setting, request="free")
_list = partial(_free, default=(), is_repeated=True)
_pairs_of = partial(_list, python="Pairs", default={})
_switch = partial(_free, python="bool", default=False)
_spelling = partial(_free, is_recorded=False)
_path = partial(setting, is_path=True)
_folder = partial(_path, value="FOLDER", python="File", is_recorded=False)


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
    if not isinstance(value, Mapping):
        value = [item if "=" in str(item) else re.sub("[<>]", r"=\g<0>", str(item), count=1) for item in _items(value)]
    for key, wanted in _pairs(value):
        # The sign moves to the value. From age>=30, the split at "=" has left only its first half.
        column, sign = re.fullmatch(r"(.*?)\s*(!=?|[<>]=?|)", key, re.DOTALL).groups()  # type: ignore[union-attr]
        sign += "=" if sign and (not isinstance(value, Mapping) or sign == "!") else ""
        filters.setdefault(column, []).extend(f"{sign}{item}" for item in _items(wanted) or [""])
    return filters


def _dotted(value: Any) -> dict[str, Any]:
    """TOML reads an unquoted within_0.25 as a table within_0 that holds the key 25."""
    found: dict[str, Any] = {}
    for key, part in _pairs(value):
        found |= {f"{key}.{rest}": item for rest, item in part.items()} if isinstance(part, dict) else {key: part}
    return found


def _weights(value: Any) -> dict[str, Any]:
    return {metric_key(name): weight for name, weight in _dotted(value).items()}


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


Text = str | None
Filters = Annotated[dict[str, tuple[str, ...]], BeforeValidator(_filters)]
Notes = Annotated[dict[str, str], BeforeValidator(lambda value: {key: str(note) for key, note in _pairs(value)})]
Tolerances = Annotated[
    tuple[str, ...],
    Field(max_length=20),
    BeforeValidator(lambda value: list(dict.fromkeys(map(tolerance_name, _items(value))))),
]
Names = Annotated[tuple[str, ...], BeforeValidator(_items)]
Name = Annotated[str, Field(min_length=1, max_length=500)]
Positive = Annotated[float, Field(gt=0, lt=1e70)]
Weights = Annotated[dict[str, Positive], BeforeValidator(_weights)]
Count = Annotated[int, Field(ge=0)]
Percentage = Annotated[float, Field(gt=1, lt=100)]
Bounds = Annotated[tuple[float | None, float | None], BeforeValidator(_bounds)]
Level = Annotated[float, Field(gt=0, lt=1)]
FamilyName = Annotated[
    Literal["gaussian", "poisson", "negative_binomial", "gamma", "tweedie", "binomial"],
    BeforeValidator(lambda value: re.sub("[ -]", "_", str(value).lower())),
]
QuantileColumns = Annotated[dict[Level, str], Field(max_length=199), BeforeValidator(_dotted)]
Window = Annotated[str, AfterValidator(_window)]
Separator = Annotated[str, AfterValidator(_separator)]
Paper = Annotated[Literal["A4", "Letter"], BeforeValidator(lambda value: str(value).capitalize())]
Plugins = Annotated[tuple[Any, ...], BeforeValidator(_items)]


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


Gates = Annotated[tuple[GateSetting, ...], Field(max_length=100), BeforeValidator(_items)]


class Settings(Declared):
    """Never rewritten: what a table settles is in `Resolved`."""

    actual: Text = _column("column of true values (default: the one with a usual name)", heading="columns")
    predicted: Text = _column("column of predictions (default: the one with a usual name)")
    time: Text = _column('column that orders the rows (default: the dates; "" for none)')
    entity: Names = _columns("column that tells apart series (default: unique_id)", default=())
    horizon: Text = _column("column of steps ahead in a backtest, or of durations")
    cutoff: Text = _column('column with the last time that each forecast knew (default: one named so; "" for none)')
    actuals: Path | None = _path("a second table with the actuals, joined by id or by time", "FILE", "File | Data")
    split: Text = _column('column that marks training, validation and test rows ("" for none)', request="never")
    where: Filters = _pairs_of(
        "keep only the rows with column=value; also !=, <, <=, > and >=", "COLUMN=VALUE", request="never"
    )
    segments: Names | None = _columns(
        'column to break the error down by; a:b crosses two; "" for none', singular="segment", request="free"
    )
    features: Names | None = _columns(
        "column to search for causes (default: every usable one)", singular="feature", request="free"
    )
    ignore: Names = _columns("column to leave out", python="str | Iterable[str]", default=(), request="never")
    id: Text = _column("column that names the rows")
    weight: Text = _column("column of sample weights", request="never")
    exposure: Text = _column("column of years insured or the like, for which the rows are totals", request="never")
    family: FamilyName | None = setting(
        "poisson, negative_binomial, gamma, tweedie, binomial or gaussian", heading="the model's claim", request="never"
    )
    power: Annotated[float, Field(ge=1, le=2)] = _number("Tweedie's power (default: 1.5)", default=1.5)
    quantile: Level | None = _number("the quantile that the prediction aims at, as 0.9 (default: the mean)")
    quantile_columns: QuantileColumns | None = _pairs_of(
        "a column of predicted quantiles, as 0.1=p10 (default: those named so)",
        "LEVEL=COLUMN",
        singular="quantile_column",
        python="Mapping[float, str] | Pairs",
        default=None,
        request="never",
    )
    model: Name | None = setting(
        "the model's name (default: the file's)", "NAME", heading="naming", picks_baseline=True
    )
    model_version: Name | None = _free("its version (default: the start of the data's fingerprint)", python="str | int")
    unit: Name | None = setting("the target's unit, shown beside every figure")
    n_features: Count | None = setting(
        "number of features, for adjusted R²", python="int", heading="metrics and checks"
    )
    tolerances: Tolerances = _list(
        "an error that the business accepts: 5, or 15% of the actual", "ERROR", "Limits", "tolerance"
    )
    under_cost: Positive = _number("cost of predicting too low, relative to too high (default: 1)", default=1)
    huber_delta: Positive | None = _number("δ of the Huber loss (default: the 85th percentile error)")
    bounds: Bounds | None = setting(
        "lowest and highest possible value, such as 0 100 or 0 none", "LIMIT", "Limits", is_repeated=True
    )
    window: Window | None = _number(
        "span of the rolling R², such as 30D (default: a tenth of the rows)", python="str | int"
    )
    lower: Text = _column("column with the lower end of a prediction interval")
    upper: Text = _column("column with its upper end")
    coverage: Percentage | None = setting("percentage of actuals that it should hold, as 90", python="float")
    train: Path | None = _path("the training table, for shift checks and out-of-sample R²", "FILE", "File | Data")
    season: Annotated[int, Field(ge=1, le=10**6)] = _number(
        "steps in a season, for MASE (default: 1)", default=1, python="int"
    )
    plugins: Plugins = _list("a Python file with your own metrics", "FILE", "Plugins", "plugin", is_path=True)
    baseline: Text = setting(
        'a column, a predictions file, a saved report, a saved version, or "previous"',
        python="File | Data | Report",
        heading="release review",
        picks_baseline=True,
    )
    gates: Gates = _list('a release criterion, such as "mae <= 3.5"', "RULE", "Gates", "gate")
    allow_no_baseline: bool = _switch(
        "skip the gates against the baseline if there is none", request="never", picks_baseline=True
    )
    scorecard: Weights = _pairs_of("metric=weight, for naming the better version", "METRIC=WEIGHT")
    notes: Notes = _pairs_of("key=value for the first page: commit, ticket, author", "KEY=VALUE", singular="note")
    confidential: bool = _switch("show no single row in any format")
    sep: Separator | None = _spelling("the character between columns", heading="reading the file")
    decimal: Literal[".", ","] | None = _spelling("the decimal mark", request="unless filed")
    date_format: Text = _spelling("how dates are spelled, such as %d/%m/%Y")
    encoding: str = _spelling("the text encoding (default: utf-8)", default="utf-8")
    sheet: Text = _spelling("the sheet of a workbook")
    templates: Path | None = _folder("a folder whose templates override ours, block by block", heading="the documents")
    paper: Paper = _free("A4 (default) or Letter", default="A4")
    out: Path = _folder("the folder of saved reports (default: reports)", default=Path("reports"))

    @model_validator(mode="after")
    def _interval_is_whole(self) -> Self:
        if (self.lower or self.upper) and None in (self.lower, self.upper, self.coverage):
            raise ValueError("A prediction interval needs all of --lower, --upper and --coverage")
        return self

    @model_validator(mode="after")
    def _is_one_claim(self) -> Self:
        if self.quantile and self.family not in (None, "gaussian"):
            raise ValueError("A family is a claim about the mean. Give --family or --quantile, not both")
        if self.power != 1.5 and self.family != "tweedie":
            raise ValueError("--power needs --family tweedie")
        return self

    @property
    def required_metrics(self) -> list[str]:
        """Those that a gate or the scorecard names."""
        return [*(gate.metric for gate in self.gates if gate.metric), *self.scorecard]


OPTIONS = {
    name: next(part for part in field.metadata if isinstance(part, Option))
    for name, field in Settings.model_fields.items()
}
COLUMN_ROLES = tuple(name for name, option in OPTIONS.items() if option.is_column)


def flag(name: str) -> str:
    return "--" + (OPTIONS[name].singular or name).replace("_", "-")


def with_missing_predictions(gates: tuple[GateSetting, ...], *, has_baseline: bool) -> tuple[GateSetting, ...]:
    """The gates, with one on missing predictions unless they set a limit of their own that can be judged."""
    is_limited = any(gate.metric == "missing_predictions" and (has_baseline or not gate.is_relative) for gate in gates)
    return gates if is_limited or not gates else (*gates, GateSetting(rule=NO_MISSING_PREDICTIONS))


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
