"""What each command does. Each imports only what it needs, since loading libraries is most of a short run."""

import gc
import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from regdiag.cli.arguments import READING
from regdiag.cli.progress import progress
from regdiag.cli.render_worker import render_worker
from regdiag.cli.streams import show, tell
from regdiag.config import CONFIG_FILE, layered, read_config
from regdiag.errors import InputError
from regdiag.settings import FORMATS, OPTIONS, checked_formats, make_settings
from regdiag.words import visible

GATE_FAILED = 1


def report(
    file: Path, formats: Sequence[str] = FORMATS, force: bool = False, config: Path | None = None, **given: Any
) -> int:
    formats, settings = checked_formats(formats), layered(read_config(config), given)
    with render_worker(formats, settings.templates) as worker, progress("Reading the table") as step:
        from regdiag import pipeline
        from regdiag.render import documents
        from regdiag.store import saving

        case = pipeline.load(file, settings)
        step("Running the checks and searching for causes")
        for plots in case.plots():
            worker.draw(plots)  # In the other process, while this one goes on.
        record = saving.under_free_name(pipeline.review(case), settings.out, force=force)
        step("Making the documents")
        drawing = worker.documents(record)
        made, _ = documents.render(record, ("md", "json"), settings.templates)
        summary = documents.summary(record)
        drawn, notices = drawing.result() if drawing else ({}, [])
        wanted = {name: (made | drawn)[name] for name in formats}
        paths = saving.save(record, wanted, settings.out, made["md"].decode(), force=force)
    _show_written(paths, notices, summary)
    return GATE_FAILED if record.passed is False else 0


def compare(
    file: Path, formats: Sequence[str] = FORMATS, force: bool = False, config: Path | None = None, **given: Any
) -> int:
    named, filed = given.pop("predicted", ()), read_config(config) | {"predicted": None}
    formats, settings = checked_formats(formats), layered(filed, given)
    with render_worker(formats, settings.templates) as worker, progress("Ranking the models"):
        from regdiag.contest import Contest
        from regdiag.pipeline import Given, Read
        from regdiag.render import documents
        from regdiag.store import saving

        board = Contest.of(Read.of(file, settings, Given()), named).leaderboard
        drawing = worker.documents(board)
        made, _ = documents.render(board, ("md", "json"), settings.templates)
        drawn, notices = drawing.result() if drawing else ({}, [])
        wanted = {name: (made | drawn)[name] for name in formats}
        paths = saving.save_leaderboard(board.name, wanted, settings.out, force=force)
    _show_written(paths, notices, documents.summary(board))
    return GATE_FAILED if board.passed is False else 0


def render(
    saved: Path,
    formats: Sequence[str] = FORMATS,
    force: bool = False,
    config: Path | None = None,
    to_stdout: bool = False,
    **given: Any,
) -> None:
    from regdiag.api.report import load
    from regdiag.render import documents
    from regdiag.store import saving

    record = load(saved).record
    if to_stdout:
        show(documents.markdown(record, None))
        return
    settings = layered(read_config(config), given)
    record = saving.under_free_name(record, settings.out, force=force)
    with redirect_stdout(io.StringIO()):  # Without Pango, WeasyPrint prints a banner where results go.
        made, notices = documents.render(record, checked_formats(formats), settings.templates)
    latest = documents.markdown(record, settings.templates)
    _show_written(saving.save(record, made, settings.out, latest, force=force, is_new=False), notices)


def diff(old: Path, new: Path, kind: str = "text") -> None:
    from regdiag.api import report

    difference = report.diff(old, new)
    show({"text": difference.__repr__, "md": difference.to_markdown, "json": difference.to_json}[kind]())


def verify(saved: Path, file: Path, kind: str = "text", config: Path | None = None, **given: Any) -> None:
    from regdiag.api.report import load

    spelling = {
        name: value for name, value in read_config(config).items() if name in READING and not OPTIONS[name].is_recorded
    }
    with progress("Trying the hypotheses"):
        verdicts = load(saved).verify(file, **spelling | given)
    show({"text": verdicts.__repr__, "md": verdicts.to_markdown, "json": verdicts.to_json}[kind]())


def history(folder: Path) -> None:
    from regdiag.render import documents
    from regdiag.review.plots import history_plots
    from regdiag.store import archive, saving

    records = archive.saved_in(folder)
    if not records:
        models = sorted({path.parent.name for path in folder.glob("*/*.json")})
        example = folder / models[0] if models else "reports/demand"
        raise InputError(f"{folder} holds no saved reports. Name one model's folder, such as {example}.")
    page = documents.history_page(records, history_plots(records), {path.name for path in folder.iterdir()})
    saving.save_file(folder / "history.html", page)
    _show_written([folder / "history.html"], [], documents.history_text(records))


def init(file: Path, config: Path | None = None, **given: Any) -> None:
    path = config or CONFIG_FILE
    if path.exists():
        raise InputError(f"{path} already exists, and is left as it is. Move it away, or name another with --config.")
    from regdiag import pipeline
    from regdiag.render.starter import starter

    settings = make_settings(given)
    with progress("Analysing the table"):
        record = pipeline.review(pipeline.load(file, settings))
        text = starter(record, settings.model_dump(mode="json", exclude_defaults=True))
    try:
        with path.open("x", encoding="utf-8") as written:
            written.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    _show_written([path], [])


def serve(host: str = "127.0.0.1", port: int = 8000, config: Path | None = None, **given: Any) -> None:
    try:
        from regdiag.service.app import serve
    except ModuleNotFoundError as error:
        way_out = 'In a clone of regdiag, run: pip install ".[serve]"'
        raise InputError(f"The service needs {error.name}. {way_out}") from None
    gc.enable()  # Unlike the other commands, this one runs for a long time.
    serve(host, port, read_config(config) | given)


def _show_written(paths: Sequence[Path], notices: Sequence[str], result: str = "") -> None:
    for notice in notices:
        tell(notice)
    show((f"{result}\n" if result else "") + "".join(f"Wrote {visible(str(path))}\n" for path in paths))
