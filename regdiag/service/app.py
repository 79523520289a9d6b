"""POST /evaluate: a table in, its report out. Nothing is stored."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from regdiag import pipeline
from regdiag.baselines import Kind
from regdiag.errors import InputError, TooLargeError
from regdiag.inputs.files import read_bytes
from regdiag.record.schema import Record
from regdiag.render import documents
from regdiag.service import guards, parameters
from regdiag.service.contract import check_unit, settings_for
from regdiag.settings import Settings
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
    record = pipeline.review(pipeline.load(table, settings, baseline_kinds=kinds))
    kind = parameters.ANSWER_TYPES[media_type]
    made, notices = documents.render(record, [kind], settings.templates)
    headers = {
        "X-Regdiag-Passed": {True: "true", False: "false", None: "null"}[record.passed],
        "Cache-Control": "no-store",
    }
    if notices:
        headers["X-Regdiag-Notice"] = visible(" ".join(notices)).encode("ascii", "backslashreplace").decode()
    return Response(made[kind], media_type=media_type, headers=headers | {"X-Content-Type-Options": "nosniff"})
