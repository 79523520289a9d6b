"""Taking out the labels that a report may not show, before any analysis sees them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from regdiag.dataset import Dataset
from regdiag.inputs import people
from regdiag.inputs.columns import is_whole
from regdiag.inputs.labels import MERGED
from regdiag.predictions import MISSING, Category, Floats

# As a number, a phone number has seven digits or more.
SMALLEST_PHONE_NUMBER = 1e6


def with_labels_withheld(dataset: Dataset) -> Dataset:
    """Columns that the user did not name lose the labels that name people, and in a confidential report all labels.

    Such a column is still searched for causes, with a number for each level.
    """
    rows, settings = dataset.rows, dataset.settings
    named = {*dataset.named, *settings.named_segments, settings.horizon}
    named |= set() if settings.confidential else {*settings.entity, *settings.where}
    segments, categories, numbers = dict(rows.segments), dict(rows.categories), dict(rows.numbers)
    trained, ignored, withheld = dict(rows.training.categories if rows.training else {}), dict(dataset.ignored), {}
    for name, category in (segments | categories).items():
        known = [label for label in category.labels if label not in (MISSING, MERGED)]
        if name in named or not (found := _private_labels(name, known, confidential=settings.confidential)):
            continue
        hidden, withheld[name] = found
        numbered = _numbered(category, hidden)
        for group in (segments, categories, trained):
            if name in group:
                group[name] = replace(group[name], labels=tuple(numbered.get(one, one) for one in group[name].labels))
        numbers.pop(name, None)
        if len(hidden) > len(known) / 2:
            segments.pop(name, None)
    for name in numbers.keys() - named:
        if people.is_phone_header(name) and _could_be_dialled(numbers[name]):
            ignored[name] = "phone numbers"
            del numbers[name]
    training = rows.training and replace(rows.training, categories=trained)
    rows = replace(rows, segments=segments, categories=categories, numbers=numbers, training=training)
    return replace(dataset, rows=rows, ignored=ignored, withheld=withheld)


def _private_labels(name: str, labels: list[str], *, confidential: bool) -> tuple[Collection[str], str] | None:
    """Those of a column's labels that may not be shown, and why."""
    if confidential:
        return labels, "not named, in a confidential report"
    contacts, why = list(filter(people.is_contact, labels)), "e-mail addresses or phone numbers"
    if len(contacts) > len(labels) / 2:
        return labels, why
    if people.names_people(name, labels):
        return labels, "may name people"
    return (contacts, why) if contacts else None


def _could_be_dialled(values: Floats) -> bool:
    return is_whole(values) and bool((values >= SMALLEST_PHONE_NUMBER).sum() > (values < SMALLEST_PHONE_NUMBER).sum())


def _numbered(category: Category, hidden: Collection[str]) -> dict[str, str]:
    """By size, since the order of the alphabet would be a clue."""
    hidden = set(hidden)
    ranked = (category.labels[code] for code in np.argsort(-category.counts, kind="stable"))
    return {label: f"(withheld {rank})" for rank, label in enumerate((one for one in ranked if one in hidden), 1)}
