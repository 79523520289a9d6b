"""A column that marks training, validation and test rows."""

import re

from regdiag import words
from regdiag.data.category import MISSING
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError
from regdiag.inputs.columns import as_labels
from regdiag.inputs.roles import free_columns
from regdiag.inputs.table import Table, simplified
from regdiag.inputs.text.cells import sample
from regdiag.stats.numeric import Mask
from regdiag.words import words_in

# In the order of a model's life. The last one present is scored.
STAGES = (
    {"train", "training", "insample", "development"},
    {"dev", "val", "valid", "validation", "validate", "calibration", "calib", "tuning"},
    {"eval", "evaluation", "oot", "outoftime", "oos", "outofsample", "holdout", "heldout"},
    {"test", "testing"},
)
TRAINING = 0
# Words that may stand beside a stage in a label, or beside "split" in a header.
FILLERS = {"set", "data", "dataset", "sample", "split", "rows", "period", "type", "name", "label", "flag", "ml", "or"}
SPLIT_NAMES = {"split", "set", "subset", "dataset", "datasplit", "sample", "partition", "fold"}
# Under these headers, Training and Testing are not departments.
NEUTRAL_NAMES = {"part", "phase", "stage", "type", "group", "mode", "role", "use", "usage", "source", "period", "data"}
# Only those who fit models say these.
OUR_WORDS = {"insample", "oot", "outoftime", "oos", "outofsample", "heldout"}
MOST_PARTS = 8


def stage(label: str) -> int | None:
    """The stage that a label names, whole or in one of its words: Test, out-of-time, test_2024."""
    found = {simplified(label).removesuffix("set"), *re.findall("[a-z]+", label.lower())}
    return max((position for position, names in enumerate(STAGES) if found & names), default=None)


def is_plain_stage(label: str) -> bool:
    """Whether it names a stage and nothing else, as "OOT test 2024" does and "test track" does not."""
    stages = set[str]().union(*STAGES)
    parts = set(words_in(label)) - FILLERS
    return simplified(label).removesuffix("set") in stages or (bool(parts) and parts <= stages)


def find_split(table: Table, settings: Resolved) -> tuple[str | None, list[str]]:
    """The column that can only be a split, and a remark on any that may be one."""
    texts = (name for name in free_columns(table, settings) if table.kind(name) == "text")
    stages = {name: labels for name in texts if (labels := _labels_if_stages(table, name))}
    found = [name for name, labels in stages.items() if _can_mean_nothing_else(name, labels)]
    if len(found) > 1:
        listed = words.listing(f'"{name}"' for name in found)
        raise InputError(f"{listed} could each mark the test rows. Say which with --split.")
    doubtful = [name for name, labels in stages.items() if not found and TRAINING in map(stage, labels)]
    return next(iter(found), None), [
        f'All rows are scored. If "{name}" marks training and test rows, name it with --split.' for name in doubtful[:1]
    ]


def _labels_if_stages(table: Table, name: str) -> list[str]:
    """The column's labels, if they are few and name two stages or more."""
    first = sample(table.head(name)).unique().to_pylist()
    if len(first) > 3 * MOST_PARTS or not (_is_called_split(name) or any(map(is_plain_stage, first))):
        return []
    labels = [label for label in as_labels(table, name).labels if label != MISSING]
    stages = {stage(label) for label in labels if is_plain_stage(label) or _is_called_split(name)}
    return labels if len(labels) <= MOST_PARTS and len(stages - {None}) >= 2 else []


def _is_called_split(name: str) -> bool:
    parts = set(words_in(name))
    is_all_ours = parts <= SPLIT_NAMES | FILLERS | {"train", "test", "cv", "model"}
    return "split" in parts or (is_all_ours and not parts.isdisjoint(SPLIT_NAMES))


def _can_mean_nothing_else(name: str, labels: list[str]) -> bool:
    """A train is also a vehicle, Training a department, dev and test are servers, and a holdout is a control group."""
    stages = [stage(label) for label in labels]
    if _is_called_split(name):  # An A/B test has a split too, but no training rows.
        is_just_that = set(words_in(name)) <= SPLIT_NAMES | FILLERS
        return stages.count(None) < len(labels) / 2 and (TRAINING in stages or (is_just_that and None not in stages))
    said = {word for label in labels for word in (simplified(label), *words_in(label))}
    is_ours = bool(said & {"train", "trainset", *OUR_WORDS}) or {"training", "validation", "test"} <= said
    is_neutral = "training" in said and set(words_in(name)) <= NEUTRAL_NAMES | FILLERS
    return all(map(is_plain_stage, labels)) and (is_ours or is_neutral)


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
