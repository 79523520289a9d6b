"""A first regdiag.toml, with the columns that were found and gates that today's figures pass."""

import math
from collections.abc import Mapping
from typing import Any

from regdiag import words
from regdiag.record.schema import Record
from regdiag.render.environment import fill
from regdiag.render.view import values

# How far beyond today's interval a suggested limit lies.
HEADROOM = 1.05
# These have their own place in the file, or belong to one run.
PLACED = {"model", "model_version", "unit", "tolerances", "gates", "scorecard", "notes"}


def starter(record: Record, given: Mapping[str, Any]) -> str:
    """`given` holds the settings that the user passed, which the file keeps."""
    found: dict[str, Any] = {role: one for role, one in record.data.columns.items() if one and role != "features"}
    found |= {key: value for key, value in given.items() if key not in PLACED}
    if "where" in found:
        found["where"] = [f"{name}={value}" for name, wanted in found["where"].items() for value in wanted]
    if "bounds" in found:
        found["bounds"] = ["none" if end is None else end for end in found["bounds"]]
    gates = {}
    for key in ("rmse",) if record.data.many_zeros else ("rmse", "mae", "abs_error_p90"):
        if (metric := record.metrics[key]).value is not None:
            limit = _rounded_up((metric.high or metric.value) * HEADROOM)
            gates[f"{key} <= {limit}"] = values.with_unit(record, key, metric.value)
    r2, rmse, bias = (record.metrics[key] for key in ("r2", "rmse", "abs_bias"))
    if r2.value is not None and r2.low is not None and r2.low > 0:
        least = math.floor(100 * (1 - (1 - r2.low) * HEADROOM**2)) / 100
        gates[f"r2 >= {least:g}"] = r2.amount(r2.value)
    limit = _rounded_up(max((bias.high or bias.value or 0) * HEADROOM, (rmse.value or 0) / 10))
    gates[f"abs_bias <= {limit}"] = values.with_unit(record, "abs_bias", bias.value)
    each = None
    for name, levels in list(record.segments.items())[:1]:
        worst = max((level.rmse for level in levels.values() if level.rows >= 30), default=rmse.value or 0)
        each = {"segment": name, "rule": f"rmse <= {_rounded_up(worst * HEADROOM**3)}"}
    tolerances = record.settings["tolerances"]
    assert isinstance(tolerances, list)
    typed = [one if one.endswith("%") else int(one) if one.isdigit() else float(one) for one in map(str, tolerances)]
    facts = {"model": record.model.name, "unit": record.unit, "ignored": record.data.ignored}
    return fill("starter.toml", None, found=found, tolerances=typed, gates=gates, each=each, **facts)


def _rounded_up(value: float) -> str:
    return f"{words.rounded_up(value, digits=2):.10g}"
