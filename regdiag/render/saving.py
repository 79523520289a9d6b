"""Writing a version's files so that no earlier report is ever lost or left in part."""

import json
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLock, Timeout

from regdiag.errors import InputError
from regdiag.filenames import LATEST, file_name, model_folder
from regdiag.record import Record
from regdiag.settings import FORMATS

LOCK, PARTIAL = ".regdiag.lock", ".regdiag-partial-"
# A run holds the lock only while it writes a few finished files.
LONGEST_WAIT = 30


def save(
    record: Record, documents: Mapping[str, bytes], out: Path, latest: str, *, force: bool, is_new: bool = True
) -> list[Path]:
    """`is_new` is False for a rebuilt report, which must not pass for the last version written."""
    folder = model_folder(out, record.model.name)
    paths = {name: folder / file_name(record.model.name, record.model.version, name) for name in FORMATS}
    files = {paths[name]: documents[name] for name in FORMATS if name in documents}
    with _locked(folder):
        is_same = _is_same_record(record, documents, paths)
        if not is_same and record.has_named_version and not force:
            raise InputError(
                f"Version {record.model.version} of {record.model.name} is already saved in {folder}, and this report "
                "differs from it. Give a new --model-version, or replace it with --force."
            )
        if is_new or not (folder / LATEST).exists():
            files[folder / LATEST] = latest.encode()
        _replace(folder, files, outdated=[] if is_same else [path for path in paths.values() if path not in files])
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
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Make room or allow writing, or change --out."
        ) from None


def _is_same_record(record: Record, documents: Mapping[str, bytes], paths: Mapping[str, Path]) -> bool:
    """Whether the files under this version's name, if there are any, tell of this very record."""
    if not paths["json"].exists():
        return all(not path.exists() or path.read_bytes() == documents.get(name) for name, path in paths.items())
    with suppress(ValueError, LookupError, TypeError):
        saved = json.loads(paths["json"].read_bytes())
        is_other_model = saved["model"] != record.model.model_dump()
        # On macOS and Windows, Demand and demand are one file.
        if is_other_model and paths["json"].name not in os.listdir(paths["json"].parent):  # noqa: PTH208
            raise FileExistsError(0, "this disk cannot tell that name from one that is already saved")
        return bool(saved == json.loads(documents["json"]))
    return False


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
