"""The versions of one model that are saved in its folder."""

import re
from pathlib import Path
from urllib.parse import unquote

from regdiag.errors import InputError
from regdiag.filenames import LATEST, file_name, model_folder
from regdiag.inputs.saved import is_saved_report, read_record
from regdiag.record import Record
from regdiag.review.history import family, in_order, is_numbered, version_key

RECORD_LINE = re.compile(r"<!-- regdiag record: (\S+) -->\s*$")


def saved_versions(folder: Path, model: str | None = None) -> list[Record]:
    """In natural order. Other JSON files are passed over, but a damaged one that is named like ours is an error."""
    paths = [
        path
        for path in sorted(folder.glob("*.json"))
        if path.name.startswith(f"{folder.name}-") or is_saved_report(path)
    ]
    return in_order(record for record in map(read_record, paths) if model in (None, record.model.name))


def saved_version(out: Path, model: str, version: str) -> Record | None:
    path = model_folder(out, model) / file_name(model, version, "json")
    return read_record(path) if path.is_file() else None


def previous_version(out: Path, model: str, version: str | None, fingerprint: str) -> Record | None:
    """The highest version below this one or, where names give no order, the last one written before it."""
    folder = model_folder(out, model)
    current = version or fingerprint
    others = [record for record in saved_versions(folder, model) if record.model.version != current]
    if not others:
        return None
    numbered = [record for record in others if _has_number(record) and family(record.model.version) == family(current)]
    if version and is_numbered(version) and numbered:
        earlier = [record for record in numbered if version_key(record.model.version) < version_key(version)]
        return earlier[-1] if earlier else None
    return _written_before(folder, current, others)


def _written_before(folder: Path, current: str, others: list[Record]) -> Record:
    last = _last_written(folder)
    wanted = last.model.version if last else None
    if last and wanted == current:  # This version again, which keeps the baseline that it had.
        wanted = last.comparison.baseline if last.comparison else None
    if found := next((record for record in others if record.model.version == wanted), None):
        return found
    if len(others) == 1 or all(map(_has_number, others)):
        return others[-1]
    raise InputError(f"The versions in {folder} have no order that tells which came last. Name one with --baseline.")


def _has_number(record: Record) -> bool:
    return is_numbered(record.model.version) and record.has_named_version


def _last_written(folder: Path) -> Record | None:
    latest = folder / LATEST
    found = latest.is_file() and RECORD_LINE.search(latest.read_text(encoding="utf-8", errors="replace"))
    path = folder / Path(unquote(found[1])).name if found else None
    return read_record(path) if path and path.is_file() else None
