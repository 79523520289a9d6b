"""POST /evaluate: a table in, its report out. Nothing is stored."""

import json
import os
import socket
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from regdiag import pipeline
from regdiag.baselines import Kind
from regdiag.errors import InputError, TooLargeError
from regdiag.inputs.files import read_bytes
from regdiag.plugins import load_plugins
from regdiag.record.schema import Record
from regdiag.render import documents
from regdiag.review.names import check_names
from regdiag.service import guards, parameters
from regdiag.service.contract import check_unit, settings_for
from regdiag.service.guards import is_loopback
from regdiag.settings import Settings, make_settings
from regdiag.version import VERSION
from regdiag.words import visible

ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {
        "model": Record,
        "description": "The report, also when a gate failed. X-Regdiag-Passed is true, false or null.",
        "content": {media_type: {} for media_type in parameters.ANSWER_TYPES},
    },
    400: {"description": "Bad input. `detail` says what the command would."},
    413: {"description": "The body is past a limit, packed or unpacked."},
    503: {"description": "The queue is full."},
}
TOKEN = "REGDIAG_TOKEN"


def make_app(config: Mapping[str, Any], token: str | None, *, on_loopback: bool) -> FastAPI:
    # The documentation pages would load scripts from the network.
    app = FastAPI(title="regdiag", version=VERSION, docs_url=None, redoc_url=None)
    queue = guards.Queue()

    @app.middleware("http")
    async def guard(request: Request, carry_on: Callable[[Request], Awaitable[Response]]) -> Response:
        if refused := guards.refusal(request, token, on_loopback=on_loopback):
            return JSONResponse({"detail": refused.detail}, refused.status_code, refused.headers)
        return await carry_on(request)

    @app.post("/evaluate", responses=ANSWERS, openapi_extra=parameters.described())
    async def evaluate(request: Request) -> Response:
        """Diagnose a table of predictions, with the query's settings over the server's."""
        try:
            settings, kinds = await run_in_threadpool(settings_for, config, parameters.given_settings(request))
            name, media_type = parameters.body_name(request), parameters.answer_type(request)
            async with queue.turn(request) as body:
                return await run_in_threadpool(_answer, config, name, body, settings, media_type, kinds)
        except InputError as error:
            return JSONResponse({"detail": visible(str(error))}, 413 if isinstance(error, TooLargeError) else 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return app


def _answer(
    config: Mapping[str, Any], name: str, body: bytes, settings: Settings, media_type: str, kinds: Sequence[Kind]
) -> Response:
    table = read_bytes(name, body, settings, guards.LIMITS)
    check_unit(table, settings, config)
    record = pipeline.review(pipeline.load(table, settings, kinds=kinds))
    kind = parameters.ANSWER_TYPES[media_type]
    made, notices = documents.render(record, [kind], settings.templates)
    headers = {"X-Regdiag-Passed": json.dumps(record.passed), "Cache-Control": "no-store"}
    if notices:
        headers["X-Regdiag-Notice"] = visible(" ".join(notices)).encode("ascii", "backslashreplace").decode()
    return Response(made[kind], media_type=media_type, headers=headers | {"X-Content-Type-Options": "nosniff"})


def serve(host: str, port: int, config: Mapping[str, Any]) -> None:
    settings = make_settings(config)
    check_names(settings, plugins := load_plugins(settings.plugins))
    config = {**config, "plugins": plugins}  # So that their files run once.
    token = os.environ.get(TOKEN, "").strip() or None
    if not is_loopback(host) and not token:
        way_out = f"Set {TOKEN} to a secret that each request must carry."
        raise InputError(f"Other machines could reach {host or 'every address'}. {way_out}")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error}. Change --host or --port.") from None
    app = make_app(config, token, on_loopback=is_loopback(host))
    address = f"[{host}]" if ":" in host else host
    with suppress(OSError):  # A full log must not stop the service.
        print(f"Serving on http://{address}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    # No access log: a query holds column names, filters and notes.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)).run([listener])
