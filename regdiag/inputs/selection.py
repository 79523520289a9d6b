"""Which rows are meant to be scored: the user's filters, and the test part of a split."""

from contextlib import suppress

import numpy as np

from regdiag import words
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.columns import as_labels
from regdiag.inputs.roles import free_columns
from regdiag.inputs.table import Table, simplified
from regdiag.inputs.text import sample
from regdiag.predictions import MISSING, Category, Mask
from regdiag.settings import Settings

# In the order of a model's life. The last one present is scored.
STAGES = (
    ("train", "training", "insample"),
    ("dev", "val", "valid", "validation", "validate"),
    ("eval", "evaluation", "oot", "outoftime", "oos", "outofsample", "holdout", "heldout"),
    ("test", "testing"),
)
MOST_PARTS = 8


def filtered(table: Table, settings: Settings) -> Mask:
    kept = np.ones(table.length, bool)
    for name, wanted in settings.where.items():
        category = as_labels(table, name)
        kept &= np.isin(category.codes, [_level(table, name, category, value) for value in wanted])
    return kept


def _level(table: Table, name: str, category: Category, value: str) -> int:
    spellings = [value or MISSING, value.capitalize() if value.lower() in ("true", "false") else value]
    if table.kind(name) == "numbers":
        with suppress(ValueError):
            spellings.append(repr(float(value)).removesuffix(".0"))
    for spelling in spellings:
        if spelling in category.labels:
            return category.labels.index(spelling)
    hint = did_you_mean(value, category.labels[:1000])
    raise InputError(f'No row of {table.source} has {name} = "{value}".{hint} Correct --where.')


def stage(label: str) -> int | None:
    word = simplified(label).removesuffix("set")
    return next((position for position, names in enumerate(STAGES) if word in names), None)


def find_split(table: Table, settings: Settings) -> str | None:
    """The column whose few values name two or more stages."""
    found = []
    for name in free_columns(table, settings):
        if table.kind(name) == "text" and any(stage(label) is not None for label in _first_labels(table, name)):
            parts = as_labels(table, name).labels
            if len(parts) <= MOST_PARTS and len({stage(label) for label in parts} - {None}) > 1:
                found.append(name)
    if len(found) > 1:
        listed = words.listing(f'"{name}"' for name in found)
        raise InputError(f"{listed} could each mark the test rows. Say which with --split.")
    return found[0] if found else None


def _first_labels(table: Table, name: str) -> list[str]:
    return list(sample(table.head(name)).unique().to_pylist()[: MOST_PARTS + 1])


def split_parts(table: Table, name: str) -> dict[str, Mask]:
    """The rows of each part, from the training rows to the scored ones. Spellings of one word are one part."""
    category = as_labels(table, name)
    if len(category.labels) > MOST_PARTS or all(stage(label) is None for label in category.labels):
        raise InputError(
            f'Column "{name}" should mark rows as train, validation or test, but holds'
            f" {words.listing(category.labels)}. To score one value only, use --where {name}=VALUE in place of --split."
        )
    parts: dict[str, Mask] = {}
    known = {label: stage(label) for label in category.labels}
    for label in sorted(known, key=lambda label: -1 if (position := known[label]) is None else position):
        alike = next((other for other in parts if known[other] == known[label] and known[label] in (0, 1, 3)), label)
        parts[alike] = parts.get(alike, False) | (category.codes == category.labels.index(label))
    return parts
