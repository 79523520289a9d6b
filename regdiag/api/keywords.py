"""The settings as keywords that an editor completes. `make snapshots` writes the class's lines from `Settings`."""

import os
from collections.abc import Iterable, Mapping, Sized
from typing import Any, TypedDict

from regdiag.api.report import Report
from regdiag.plugins import Plugin

# An array, a Series or a table of any library, or a list of names.
Data = Sized
File = str | os.PathLike[str]
Pairs = str | Iterable[str] | Mapping[str, Any]
Limits = float | str | Iterable[float | str | None]
Gates = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]
Plugins = File | Plugin | Iterable[File | Plugin]


class Keywords(TypedDict, total=False):
    actual: str | Data | None
    predicted: str | Data | None
    time: str | Data | None
    entity: str | Data | None
    horizon: str | Data | None
    cutoff: str | Data | None
    actuals: File | Data | None
    split: str | Data | None
    where: Pairs | None
    segments: str | Data | None
    features: str | Data | None
    ignore: str | Iterable[str] | None
    id: str | Data | None
    weight: str | Data | None
    exposure: str | Data | None
    family: str | None
    power: float | None
    quantile: float | None
    quantile_columns: Mapping[float, str] | Pairs | None
    model: str | None
    model_version: str | int | None
    unit: str | None
    n_features: int | None
    tolerances: Limits | None
    under_cost: float | None
    huber_delta: float | None
    bounds: Limits | None
    window: str | int | None
    lower: str | Data | None
    upper: str | Data | None
    coverage: float | None
    train: File | Data | None
    season: int | None
    plugins: Plugins | None
    baseline: File | Data | Report | None
    gates: Gates | None
    allow_no_baseline: bool | None
    scorecard: Pairs | None
    notes: Pairs | None
    confidential: bool | None
    sep: str | None
    decimal: str | None
    date_format: str | None
    encoding: str | None
    sheet: str | None
    templates: File | None
    paper: str | None
    out: File | None
