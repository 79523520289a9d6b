"""Opening a saved report: its JSON, or the PDF that carries it."""

import io
import json
from pathlib import Path

from pydantic import ValidationError

from regdiag.errors import InputError
from regdiag.record.schema import ATTACHMENT, FORMAT, Record
from regdiag.store.migration import from_format_1

# Records stay under 400 KB and PDFs under 600 KB, with room here for long labels and a team's own pages.
LARGEST_FILE = 64 * 2**20


def is_saved_report(path: Path) -> bool:
    """Whether the file is a report, as opposed to a table of predictions."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".pdf"
    return b'"format"' in _read(path, 200)


def read_record(path: Path) -> Record:
    data = _read(path, LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE >> 20} MB, so it is not a regdiag report.")
    try:
        content = json.loads(_attachment(path, data) if data.startswith(b"%PDF") else data)
    except InputError:
        raise
    except (ValueError, RecursionError):
        remedy = "Pass the .json or .pdf that regdiag wrote."
        raise InputError(f"{path} is damaged, or not a regdiag report. {remedy}") from None
    if not isinstance(content, dict) or not isinstance(content.get("format"), int) or "regdiag" not in content:
        raise InputError(f"{path} is not a regdiag report. Pass the .json or .pdf that regdiag wrote.")
    if content["format"] > FORMAT:
        found = content["format"]
        raise InputError(f"{path} has format {found}, and this regdiag reads up to {FORMAT}. Upgrade regdiag.")
    try:
        return Record.model_validate(from_format_1(content) if content["format"] == 1 else content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its content"
        remedy = "Restore it, or make the report again."
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}. {remedy}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Restore it, or make the report again.") from None


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None


def _attachment(path: Path, data: bytes) -> bytes:
    import pypdf

    try:
        attached = pypdf.PdfReader(io.BytesIO(data)).attachments.get(ATTACHMENT)
    except Exception as error:  # pypdf documents that damaged files raise more than its own errors.
        raise ValueError(error) from error
    if not attached:
        remedy = "Pass the PDF as regdiag wrote it; printing it again drops the record."
        raise InputError(f"{path} carries no regdiag record. {remedy}")
    return attached[0]
