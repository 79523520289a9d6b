"""From format 1 to format 2. Format 1 kept some facts only as words, and this is the one place that reads them."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from regdiag.checks import labelled
from regdiag.data.resolved import Resolved
from regdiag.filenames import LATEST
from regdiag.losses import SQUARED_ERROR
from regdiag.metrics.catalog import definitions
from regdiag.record.schema import SYMPTOMS, Check, Condition
from regdiag.rules import WITHIN, CheckRule, parse_rule
from regdiag.settings import make_settings

# Release 0.1.0 kept no list, and named the last version written at the foot of latest.md.
LAST_WRITTEN = re.compile(r"<!-- regdiag record: (\S+) -->\s*$")


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Every key and value stays. Raises what reading a damaged record would."""
    asked = make_settings({name: old["settings"].get(name) for name in ("unit", "under_cost", "huber_delta")})
    settings = Resolved.of(asked, "", ())
    known = definitions(settings, [key.removeprefix(WITHIN) for key in old["metrics"] if key.startswith(WITHIN)])
    comparison = old.get("comparison")
    return old | {
        "format": 2,
        "data": old["data"] | {"pairing": None},
        "loss": {"metric": SQUARED_ERROR.metric, "name": SQUARED_ERROR.name},
        "gates": [_gate(gate) for gate in old.get("gates", ())],
        "metrics": {key: dict(known[key].described(settings)) | metric for key, metric in old["metrics"].items()},
        "checks": {key: labelled(key, Check.model_validate(check)) for key, check in old["checks"].items()},
        "comparison": comparison and comparison | {"unpaired_by": None if comparison["paired"] else "test_set"},
        "hypotheses": [_hypothesis(found) for found in old["hypotheses"]],
    }


def last_written(folder: Path) -> Path | None:
    latest = folder / LATEST
    found = latest.is_file() and LAST_WRITTEN.search(latest.read_text(encoding="utf-8", errors="replace"))
    return folder / Path(unquote(found[1])).name if found else None


def _gate(gate: dict[str, Any]) -> dict[str, Any]:
    rule = parse_rule(gate["rule"])
    return gate | ({"check": rule.check} if isinstance(rule, CheckRule) else {"relative": rule.factor is not None})


def _hypothesis(found: dict[str, Any]) -> dict[str, Any]:
    columns, where, conditions = found["columns"], found["where"], []
    if found["kind"] == "seasonality":
        conditions = [Condition(column=where.removeprefix("by "))]
    elif found["kind"] in ("segment_bias", "segment_noise") and len(columns) == 1:
        levels = where.removeprefix(f"{columns[0]} = ")
        is_several = found["title"].startswith("The model may miss differences")
        conditions = [Condition(column=columns[0], levels=tuple(levels.split(", ") if is_several else [levels]))]
    signs = [sign for sign, symptom in SYMPTOMS.items() if symptom in found["symptoms"]]
    return found | {"conditions": conditions, "signs": signs}
