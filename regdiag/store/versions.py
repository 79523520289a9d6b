"""The order of a model's versions: by number among plain ones, and otherwise by when each was first saved."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from regdiag import words
from regdiag.errors import InputError
from regdiag.filenames import VERSIONS, file_name, safe
from regdiag.store.migration import last_written
from regdiag.store.saved import is_saved_report, read_record

PART = r"(?:0|[1-9]\d{0,4})"
# 1.10, v3, 2024.01.31 or 20240131, but neither a day-first date nor a commit hash that happens to be all digits.
PLAIN = re.compile(
    rf"[vV]?(?!\d\d?\.\d\d?\.\d{{4}}$)({PART}(?:\.{PART})*|20\d\d(?:\.\d{{1,6}})+|20\d\d[01]\d[0-3]\d\d{{0,6}})",
    re.ASCII,
)
FIRST_YEAR = 2000


def number_of(version: str) -> tuple[int, ...] | None:
    """(1, 10) for v1.10.0, and None if the name is not a plain number."""
    found = PLAIN.fullmatch(version)
    return tuple(map(int, re.sub(r"(\.0)+$", "", found[1]).split("."))) if found else None


def in_order(first_saved: Iterable[str]) -> list[str]:
    """Each version follows those saved before it, but a plain one goes before any higher number."""
    order: list[tuple[str, tuple[int, ...] | None]] = []
    for version in first_saved:
        number = number_of(version)
        higher = (at for at, (_, other) in enumerate(order) if number and other and _is_higher(other, number))
        order.insert(next(higher, len(order)), (version, number))
    return [version for version, _ in order]


def _is_higher(number: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """2024.01 and 1.0 belong to different schemes, so neither is higher."""
    return number > other and (number[0] >= FIRST_YEAR) == (other[0] >= FIRST_YEAR)


@dataclass(frozen=True)
class Versions:
    """The versions in a model's folder."""

    folder: Path
    model: str

    def path(self, version: str, extension: str = "json") -> Path:
        return self.folder / file_name(self.model, version, extension)

    @cached_property
    def listed(self) -> list[str]:
        """In the order of first saving. A version stays on the list when its files are deleted."""
        if not (path := self.folder / VERSIONS).exists():
            return [*self._saved_by_format_1()][::-1]
        try:
            listed = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError):
            listed = None
        if not isinstance(listed, list) or not all(isinstance(version, str) for version in listed):
            raise InputError(f"{path} is damaged, perhaps by a merge. Make it a JSON list of versions, oldest first.")
        return list(dict.fromkeys(listed))

    @cached_property
    def unlisted(self) -> dict[str, Path]:
        """Reports of unknown age, such as copies from elsewhere. They count as older than the listed ones."""
        found, prefix = {}, f"{safe(self.model)}-"
        for path in set(self.folder.glob("*.json")) - {self.folder / VERSIONS, *map(self.path, self.listed)}:
            if path.name.startswith(prefix) and "%%" not in path.name:
                found[unquote(path.stem.removeprefix(prefix))] = path
            elif is_saved_report(path) and (model := read_record(path).model).name == self.model:
                found.setdefault(model.version, path)
        return {version: found[version] for version in sorted(found.keys() - self.listed, key=words.natural_order)}

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Each saved version's record, oldest first."""
        saved = self.unlisted | {version: path for version in self.listed if (path := self.path(version)).is_file()}
        return {version: saved[version] for version in in_order(saved)}

    def order_with(self, version: str | None) -> list[str]:
        """The order once this version is saved too."""
        if version is None or version in self.paths:
            return list(self.paths)
        return in_order([*self.unlisted, *(one for one in self.listed_with(version) if one in {*self.paths, version})])

    def listed_with(self, version: str) -> list[str]:
        return self.listed if version in self.listed or version in self.unlisted else [*self.listed, version]

    def _saved_by_format_1(self) -> Iterator[str]:
        """What a folder with no list shows of its order: the last version written, its baseline, and so on."""
        path, seen = last_written(self.folder), set()
        while path and path not in seen and path.is_file():
            seen.add(path)
            yield (record := read_record(path)).model.version
            path = self.path(record.comparison.baseline) if record.comparison else None
