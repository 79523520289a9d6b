"""What a request says: its settings, the format of its body, and the format that it wants back."""

import re
from typing import Any

from fastapi import HTTPException, Request

from regdiag.errors import InputError
from regdiag.settings import OPTIONS, Option, Settings

BODY_TYPES = {
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/vnd.apache.parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
    "application/json": "json",
    "application/x-ndjson": "jsonl",
    "application/jsonl": "jsonl",
}
ANSWER_TYPES = {"application/json": "json", "application/pdf": "pdf", "text/html": "html", "text/markdown": "md"}
PACKINGS = {"identity": "", "gzip": ".gz", "zstd": ".zst"}


def given_settings(request: Request) -> dict[str, Any]:
    """A setting may be spelled as its key or as its flag, and a list by repeating it."""
    plural = {option.singular: name for name, option in OPTIONS.items()}
    given: dict[str, Any] = {}
    for typed, value in request.query_params.multi_items():
        name = plural.get(typed, typed.replace("-", "_"))
        option = OPTIONS.get(name, Option(""))
        if option.is_path:
            remedy = "Set it in the server's regdiag.toml."
            raise InputError(f'A request cannot set "{name}", which names a path. {remedy}')
        if name in given and not option.is_repeated:
            raise InputError(f'"{name}" is given twice. Give it once.')
        given[name] = [*given.get(name, []), value] if option.is_repeated else value
    charset = re.search(r"charset=\"?([\w-]+)", request.headers.get("content-type", ""), re.IGNORECASE)
    return ({"encoding": charset[1]} if charset else {}) | given


def body_name(request: Request) -> str:
    """A file name whose ending tells the readers the body's format."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    packing = request.headers.get("content-encoding", "identity").strip().lower()
    if media_type not in BODY_TYPES:
        raise HTTPException(415, f"Say what the body is with Content-Type: one of {', '.join(BODY_TYPES)}.")
    if packing not in PACKINGS:
        raise HTTPException(415, f"Content-Encoding must be one of {', '.join(PACKINGS)}.")
    return f"request.{BODY_TYPES[media_type]}{PACKINGS[packing]}"


def answer_type(request: Request) -> str:
    """The type with the highest quality. A named type beats a wildcard, and JSON wins among equals."""
    quality = {}
    for item in (request.headers.get("accept") or "*/*").lower().replace(" ", "").split(","):
        name, *options = item.split(";")
        try:
            quality[name] = next((float(option[2:]) for option in options if option.startswith("q=")), 1.0)
        except ValueError:
            quality[name] = 0.0

    def rank(media_type: str) -> tuple[float, int]:
        patterns = (media_type, f"{media_type.partition('/')[0]}/*", "*/*")
        return next(((quality[name], -breadth) for breadth, name in enumerate(patterns) if name in quality), (0.0, 0))

    best = max(ANSWER_TYPES, key=rank)
    if not rank(best)[0] > 0:
        raise HTTPException(406, f"Accept must allow one of {', '.join(ANSWER_TYPES)}.")
    return best


def described() -> dict[str, Any]:
    """The parameters and the body, for OpenAPI."""
    fields = Settings.model_json_schema()["properties"]
    repeated = {"type": "array", "items": {"type": "string"}}
    schemas = {name: repeated if one.is_repeated else fields[name] for name, one in OPTIONS.items() if not one.is_path}
    parameters = [
        {"name": key, "in": "query", "description": OPTIONS[key].help, "schema": one} for key, one in schemas.items()
    ]
    rows = {"schema": {"type": "array", "items": {"type": "object"}}}
    file = {"schema": {"type": "string", "format": "binary"}}
    content = {name: rows if kind == "json" else file for name, kind in BODY_TYPES.items()}
    return {"parameters": parameters, "requestBody": {"required": True, "content": content}}
