"""A column that marks training, validation and test rows."""

import re

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.columns import as_labels
from regdiag.inputs.roles import free_columns
from regdiag.inputs.table import Table, simplified
from regdiag.inputs.text import sample
from regdiag.predictions import MISSING, Mask
from regdiag.settings import Settings

# In the order of a model's life. The last one present is scored.
STAGES = (
    {"train", "training", "insample", "development"},
    {"dev", "val", "valid", "validation", "validate"},
    {"eval", "evaluation", "oot", "outoftime", "oos", "outofsample", "holdout", "heldout"},
    {"test", "testing"},
)
TRAINING = 0
USUAL_NAMES = re.compile("split|sample|partition|fold|set$")
MOST_PARTS = 8


def stage(label: str) -> int | None:
    """The stage that a label names, whole or in one of its words: Test, out-of-time, test_2024."""
    found = {simplified(label).removesuffix("set"), *re.findall("[a-z]+", label.lower())}
    return max((position for position, names in enumerate(STAGES) if found & names), default=None)


def find_split(table: Table, settings: Settings) -> str | None:
    found = [name for name in free_columns(table, settings) if table.kind(name) == "text" and _is_split(table, name)]
    if len(found) > 1:
        listed = words.listing(f'"{name}"' for name in found)
        raise InputError(f"{listed} could each mark the test rows. Say which with --split.")
    return found[0] if found else None


def _is_split(table: Table, name: str) -> bool:
    """Two stages or more, and little else: Training and Testing can be departments, and dev and test servers."""
    has_usual_name = bool(USUAL_NAMES.search(simplified(name)))
    first = sample(table.head(name)).unique().to_pylist()
    if not 0 < len(first) <= MOST_PARTS or (sum(stage(label) is None for label in first) > 1 and not has_usual_name):
        return False
    labels = [label for label in as_labels(table, name).labels if label != MISSING]
    stages = [stage(label) for label in labels]
    if len(labels) > MOST_PARTS or len(set(stages) - {None}) < 2:
        return False
    is_plain = {"train", "test"} <= {label.lower() for label in labels}
    return has_usual_name or stages.count(None) <= is_plain


def split_parts(table: Table, name: str, wanted: Mask) -> dict[str, Mask]:
    """The wanted rows of each part, ending with the one to score. Spellings of one label are one part."""
    category, parts = as_labels(table, name), dict[str, Mask]()
    way_out = f'Keep the rows to score with --where {name}=VALUE, and pass --split "".'
    if len(category.labels) > MOST_PARTS or all(stage(label) is None for label in category.labels):
        found = words.listing(category.labels)
        raise InputError(f'Column "{name}" should mark rows as train, validation or test, but holds {found}. {way_out}')
    for label in sorted(category.labels, key=lambda label: -1 if (found_at := stage(label)) is None else found_at):
        if (rows := wanted & (category.codes == category.labels.index(label))).any():
            part = next((other for other in parts if simplified(other) == simplified(label)), label)
            parts[part] = parts.get(part, False) | rows
    last = max((stage(label) or TRAINING for label in parts), default=TRAINING)
    # Beside training rows alone, a label that we do not know may well mark the test rows.
    candidates = {last, None} if last == TRAINING else {last}
    rivals = [label for label in parts if stage(label) in candidates]
    if len(rivals) > 1:
        raise InputError(f'In column "{name}", {words.listing(rivals)} could each be the rows to score. {way_out}')
    return parts
