"""The record as JSON that diffs well: one fact a line, in a fixed order."""

import json
import re
from typing import Any

from regdiag.record.schema import Condition, Correction, Fact, Plot
from regdiag.words import UNPRINTABLE

# These keys appear only where they say something.
OPTIONAL = "why note df coverage gate_levels withheld unit gloss parameters check unpaired_by ideal claim".split()
OPTIONAL += ["only_within", "unmatched", "step", "utc_offsets"]
RAW_IN_JSON = re.compile(f"(?!\n){UNPRINTABLE.pattern}")


def as_dict(value: Any) -> Any:
    """A fact, or anything inside one, as plain dictionaries and lists."""
    if isinstance(value, Plot | Correction | Condition):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, Fact):
        return {name: as_dict(part) for name, part in value if name not in OPTIONAL or part not in (None, {})}
    if isinstance(value, dict):
        return {key: as_dict(part) for key, part in value.items()}
    return [as_dict(part) for part in value] if isinstance(value, tuple | list) else value


def as_text(fact: Fact) -> str:
    depths = {"plots": 2, "blocks": 3, "gate_levels": 3}
    items = [f"{_line(key)}: {_spread(value, 1, depths.get(key))}" for key, value in as_dict(fact).items()]
    return RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", _wrapped(items, "{}", 0)) + "\n"


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _spread(value: Any, depth: int, lines_at: int | None) -> str:
    """A figure with its interval or a level with its figures is one fact. Anything that holds others is spread out."""
    if not isinstance(value, dict | list) or not value or depth == lines_at:
        return _line(value)
    if depth > 1 and isinstance(value, dict) and _is_one_fact(value):
        return _line(value)
    if isinstance(value, list):
        return _wrapped([_spread(part, depth + 1, lines_at) for part in value], "[]", depth)
    return _wrapped([f"{_line(key)}: {_spread(part, depth + 1, lines_at)}" for key, part in value.items()], "{}", depth)


def _is_one_fact(value: dict[str, Any]) -> bool:
    if any(isinstance(value.get(key), str | float) for key in ("better", "coefficient", "column")):
        return True
    is_flat = not any(isinstance(part, dict | list) for part in value.values())
    return is_flat and not value.keys().isdisjoint({"value", "statistic", "rmse", "old", "id", "weight"})


def _wrapped(items: list[str], brackets: str, depth: int) -> str:
    indent = "\n" + " " * (depth + 1)
    return f"{brackets[0]}{indent}{(',' + indent).join(items)}\n{' ' * depth}{brackets[1]}"
