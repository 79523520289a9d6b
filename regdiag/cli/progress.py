"""A line on a terminal that says what a long run is doing. In a pipe there is none."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# Seconds. A run that ends sooner needs no reassurance, and is spared loading rich.
PATIENCE = 1.5


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """Gives a function to call with each new step."""
    steps, finished = [first_step], threading.Event()

    def show() -> None:
        if finished.wait(PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns: list[Any] = [SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()]
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
            task = display.add_task(steps[-1])
            while not finished.wait(0.1):
                display.update(task, description=steps[-1])

    watcher = threading.Thread(target=show if sys.stderr.isatty() else None, daemon=True)
    watcher.start()
    try:
        yield steps.append
    finally:
        finished.set()
        watcher.join()
