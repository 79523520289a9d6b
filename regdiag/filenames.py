"""Where a model's reports are kept. No name can leave its folder, and no two names give one file."""

import hashlib
import re
from pathlib import Path

from regdiag.words import UNPRINTABLE

LATEST, VERSIONS = "latest.md", "versions.json"
# What some file system forbids or trims, the escape sign itself, and the names of Windows devices.
UNSAFE = re.compile(
    rf'[<>:"/\\|?*%]|^[. ]|[. ]$|{UNPRINTABLE.pattern}|^[cpanl](?=(?:on|rn|ux|ul|om\d|pt\d)(?:\.|$))', re.IGNORECASE
)
LONGEST_BYTES = 100


def safe(name: str) -> str:
    escaped = UNSAFE.sub(lambda sign: "".join(f"%{byte:02X}" for byte in sign[0].encode(errors="surrogatepass")), name)
    if len(encoded := escaped.encode()) <= LONGEST_BYTES:
        return escaped
    return f"{encoded[:70].decode(errors='ignore')}%%{hashlib.sha256(encoded).hexdigest()[:24]}"


def model_folder(out: Path, model: str) -> Path:
    return out / safe(model)


def file_name(model: str, version: str, extension: str) -> str:
    return f"{safe(model)}-{safe(version)}.{extension}"
