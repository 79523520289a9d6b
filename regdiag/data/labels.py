"""Columns as categories: levels in natural order, numbers in bins, and crosses."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regdiag import words
from regdiag.data.category import MERGED, MISSING, Category
from regdiag.data.timeline import Timeline
from regdiag.stats.numeric import Floats, Ints

BINS = 5
MOST_SEGMENT_LEVELS = 50
NAMES_A_THING = re.compile(r"(?i:(^|[\W_])(id|idx|index|key|uuid|row|rownames|no|nr)$|^unnamed|^__index)|[a-z]I[Dd]$")


def from_text(codes: Ints, distinct: Any) -> tuple[Category, dict[str, str]]:
    """The levels, and for each spelling that differs from its level only in case or spacing, that level."""
    # An accent may be stored in its letter or after it, and reads the same.
    labels = [unicodedata.normalize("NFC", label) or MISSING for label in distinct.to_pylist()]
    if {label.lower() for label in labels} <= {"true", "false", MISSING}:
        labels = [label.capitalize() for label in labels]
    category = used(relabelled(codes, labels))
    if not (respelled := _commonest_spellings(category)):
        return category, {}
    return relabelled(category.codes, [respelled.get(label, label) for label in category.labels]), respelled


def _commonest_spellings(category: Category) -> dict[str, str]:
    alike: dict[str, list[tuple[int, bool, str]]] = {}
    for label, rows in zip(category.labels, category.counts.tolist(), strict=True):
        alike.setdefault(words.folded(label), []).append((rows, label.istitle(), label))
    several = [spellings for spellings in alike.values() if len(spellings) > 1]
    # Nobody types both aB3x and Ab3X for one thing: in such a column of codes, case tells them apart.
    are_codes = len({len(label) for label in category.labels if label != MISSING}) == 1
    odd = ([label for _, _, label in spellings if _has_odd_case(label)] for spellings in several)
    if any(len(labels) > 1 and (are_codes or not labels[0].isalpha()) for labels in odd):
        return {}
    return {label: max(group)[2] for group in several for _, _, label in group if label != max(group)[2]}


def _has_odd_case(label: str) -> bool:
    return label.isalnum() and label not in (label.lower(), label.upper(), label.capitalize())


def from_numbers(values: Floats) -> Category:
    codes, distinct = pd.factorize(values + 0.0, sort=True)
    labels = [repr(float(value)).removesuffix(".0") for value in distinct]
    return _with_missing(codes, labels)


def from_times(local: Floats) -> Category:
    codes, distinct = pd.factorize(local, sort=True)
    timeline = Timeline("", distinct, is_calendar=True)
    return _with_missing(codes, [timeline.label(position) for position in range(len(distinct))])


def round_fifths(values: Floats) -> tuple[float, ...]:
    """Round edges that make about five groups of equal size."""
    known = values[np.isfinite(values)]
    quantiles = np.quantile(known, np.arange(1, BINS) / BINS)
    scale = float(np.ptp(quantiles) or np.ptp(known))
    return tuple(np.unique(np.round(quantiles, 1 - int(np.floor(np.log10(scale))))).tolist())


def binned(values: Floats, edges: Sequence[float]) -> Category:
    ends = [words.plain(edge, 15) for edge in edges]
    labels = [f"up to {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"over {ends[-1]}"]
    return _with_missing(np.where(np.isfinite(values), np.searchsorted(edges, values), -1), labels)


def crossed(categories: Sequence[Category]) -> Category:
    return replace(reduce(_cross, categories), parts=tuple(categories)) if categories[1:] else categories[0]


def relabelled(codes: Ints, labels: Sequence[str]) -> Category:
    """Levels in natural order, so that the file's order leaves no trace. Equal labels become one level."""
    ordered = sorted(set(labels), key=lambda label: (label in (MISSING, MERGED), words.natural_order(label)))
    position = {label: code for code, label in enumerate(ordered)}
    return Category(np.array([position[label] for label in labels], np.int32)[codes], tuple(ordered))


def used(category: Category) -> Category:
    """Without the levels that have no rows."""
    present = category.counts > 0
    if present.all():
        return category
    labels = tuple(label for label, kept in zip(category.labels, present, strict=True) if kept)
    return Category((np.cumsum(present, dtype=np.int32) - 1)[category.codes], labels, category.parts)


def _with_missing(codes: Ints, labels: list[str]) -> Category:
    return used(Category(np.where(codes < 0, len(labels), codes).astype(np.int32), (*labels, MISSING)))


def _cross(first: Category, second: Category) -> Category:
    width = len(second.labels)
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * width + second.codes, sort=True)
    labels = [f"{first.labels[pair // width]} / {second.labels[pair % width]}" for pair in pairs.tolist()]
    if len(set(labels)) < len(labels):  # "a / b" with "c", beside "a" with "b / c".
        labels = [f'"{first.labels[pair // width]}" / "{second.labels[pair % width]}"' for pair in pairs.tolist()]
    return Category(codes.astype(np.int32), tuple(labels))
