"""A second process that loads the drawing libraries and draws, while the first reads and analyses.

Only the command uses it: a library must not surprise its caller with processes.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DRAWN = ("pdf", "html")


@dataclass(frozen=True)
class RenderWorker:
    pool: ProcessPoolExecutor | None
    formats: Sequence[str]
    templates: Path | None

    def draw(self, plots: Mapping[str, Any]) -> None:
        """Start on these figures. They stay in the other process's cache until the documents need them."""
        if self.pool:
            self.pool.submit(_call, "figures", plots)

    def documents(self, record: Any) -> Future[Any] | None:
        drawn = [name for name in self.formats if name in DRAWN]
        return self.pool.submit(_call, "render", record, drawn, self.templates) if self.pool else None


@contextmanager
def render_worker(formats: Sequence[str], templates: Path | None) -> Iterator[RenderWorker]:
    if set(formats).isdisjoint(DRAWN):
        yield RenderWorker(None, formats, templates)
        return
    others = set(multiprocessing.active_children())
    # Spawned, not forked, which works the same on Linux, macOS and Windows.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_start)
    pool.submit(_call, "get_ready", formats, templates)
    try:
        yield RenderWorker(pool, formats, templates)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # It writes no file, so there is nothing to wait for.
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    gc.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Without Pango, WeasyPrint prints a banner where results go.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _call(function: str, *arguments: Any) -> Any:
    """By name, so that the first process need not import the renderer to hand it work."""
    from regdiag.render import documents

    return getattr(documents, function)(*arguments)
