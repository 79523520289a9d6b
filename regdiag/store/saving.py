"""Writing a version's files so that no earlier report is ever lost or left in part."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLock, Timeout

from regdiag.errors import InputError
from regdiag.filenames import LATEST, VERSIONS, file_name
from regdiag.record.schema import DEFAULT_VERSION_LENGTH, Record
from regdiag.settings import FORMATS
from regdiag.store.archive import versions_of
from regdiag.store.saved import read_record

LOCK, PARTIAL = ".regdiag.lock", ".regdiag-partial-"
# A run holds the lock only while it writes a few finished files.
LONGEST_WAIT = 30


def under_free_name(record: Record, out: Path, *, force: bool) -> Record:
    """A version that the user did not name gets a number after it, where it would replace a saved verdict."""
    if record.has_named_version or force:
        return record
    versions, name = versions_of(out, record.model.name), record.data.fingerprint[:DEFAULT_VERSION_LENGTH]
    for number in itertools.count(2):
        if not _holds_verdict(path := versions.path(record.model.version)) or _tells_of(path, record):
            break
        record = record.as_version(f"{name}-{number}")
    return record


def save(
    record: Record, documents: Mapping[str, bytes], out: Path, latest: str, *, force: bool, is_new: bool = True
) -> list[Path]:
    """`is_new` is False for a rebuilt report, which must not pass for the newest version."""
    versions, version = versions_of(out, record.model.name), record.model.version
    paths = {name: versions.path(version, name) for name in FORMATS}
    files = {paths[name]: documents[name] for name in FORMATS if name in documents}
    with _locked(folder := versions.folder):
        is_same = _is_same_record(record, documents, paths)
        if not is_same and not force and (record.has_named_version or _holds_verdict(paths["json"])):
            raise InputError(
                f"Version {version} of {record.model.name} is already saved in {folder}, and this report "
                "differs from it. Give a new --model-version, or replace it with --force."
            )
        is_new = is_new or not versions.paths
        if (is_new and versions.order_with(version)[-1] == version) or not (folder / LATEST).exists():
            files[folder / LATEST] = latest.encode()
        listed = json.dumps(versions.listed_with(version) if is_new else versions.listed, indent=1) + "\n"
        outdated = [] if is_same else [path for path in paths.values() if path not in files]
        _replace(folder, files | {folder / VERSIONS: listed.encode()}, outdated)
    return list(files)


def save_leaderboard(name: str, documents: Mapping[str, bytes], out: Path, *, force: bool) -> list[Path]:
    """Beside the models' folders, where it cannot pass for a version. One with verdicts is replaced only by force."""
    paths = {kind: out / file_name(name, "leaderboard", kind) for kind in FORMATS}
    files = {paths[kind]: documents[kind] for kind in FORMATS if kind in documents}
    with _locked(out):
        saved = paths["json"].read_bytes() if paths["json"].is_file() else documents["json"]
        if saved != documents["json"] and re.search(rb'"passed": (true|false)', saved) and not force:
            raise InputError(f"{paths['json']} holds other verdicts. Give another --model, or replace it with --force.")
        _replace(
            out, files, [] if saved == documents["json"] else [path for path in paths.values() if path not in files]
        )
    return list(files)


def save_file(path: Path, text: str) -> None:
    with _locked(path.parent):
        _replace(path.parent, {path: text.encode()}, outdated=[])


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with SoftFileLock(folder / LOCK, timeout=LONGEST_WAIT):
            yield
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. If none is, delete {folder / LOCK}.") from None
    except OSError as error:
        remedy = "Make room or allow writing, or change --out."
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}. {remedy}") from None


def _is_same_record(record: Record, documents: Mapping[str, bytes], paths: Mapping[str, Path]) -> bool:
    """Whether the files under this version's name, if there are any, tell of this very record."""
    if not paths["json"].exists():
        return all(not path.exists() or path.read_bytes() == documents.get(name) for name, path in paths.items())
    # On macOS and Windows, Demand and demand are one file.
    if paths["json"].name not in os.listdir(paths["json"].parent):  # noqa: PTH208
        raise FileExistsError(0, "this disk cannot tell that name from one that is already saved")
    return _tells_of(paths["json"], record)


def _tells_of(path: Path, record: Record) -> bool:
    with suppress(InputError):
        return read_record(path) == record
    return False


def _holds_verdict(path: Path) -> bool:
    """A file that cannot be opened may have held one."""
    with suppress(InputError):
        return bool(read_record(path).gates)
    return os.path.isfile(path)  # noqa: PTH113 (it never raises)


def _replace(folder: Path, files: Mapping[Path, bytes], outdated: list[Path]) -> None:
    """Write everything beside its place first, so that a full disk changes nothing."""
    if taken := next((path for path in files if path.is_dir()), None):
        raise IsADirectoryError(0, f"{taken.name} is a folder")
    partial = {path: folder / f"{PARTIAL}{position}" for position, path in enumerate(files)}

    def move_into_place() -> None:
        for path, written in partial.items():
            written.replace(path)
        for path in outdated:
            path.unlink(missing_ok=True)

    try:
        for path, written in partial.items():
            written.unlink(missing_ok=True)
            with written.open("xb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        # Ctrl-C reaches only the main thread, so it cannot leave old and new formats mixed.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(move_into_place).result()
    finally:
        for leftover in folder.glob(f"{PARTIAL}*"):
            leftover.unlink(missing_ok=True)
