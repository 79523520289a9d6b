"""Two process-wide settings that are changed while regdiag works, and put back when the last call ends."""

import gc
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _undo = threading.Lock(), ExitStack()
_calls = 0


@contextmanager
def at_full_speed() -> Iterator[None]:
    """Pause the garbage collector, and give BLAS one thread.

    Loading libraries and laying out pages make many objects and no garbage, so collecting is a fifth of a run.
    The sums here are too short for BLAS's threads, which on a busy machine make them ten times slower.
    """
    global _calls
    with _lock:
        if not _calls:
            if gc.isenabled():
                gc.disable()
                _undo.callback(gc.enable)
            import numpy  # noqa: F401 (its BLAS must be loaded to be limited)
            from threadpoolctl import threadpool_limits

            _undo.enter_context(threadpool_limits(1, user_api="blas"))
        _calls += 1
    try:
        yield
    finally:
        with _lock:
            _calls -= 1
            if not _calls:
                _undo.close()
