"""A team's own metrics."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from regdiag.errors import InputError

Better = Literal["lower", "higher", "zero", "ideal"]
Function = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Plugin:
    """A function marked with `metric`. It can still be called."""

    function: Function
    key: str
    label: str
    unit: str | None
    better: Better

    def __call__(self, actual: Any, predicted: Any) -> Any:
        return self.function(actual, predicted)


def metric(*, label: str = "", unit: str | None = None, better: Better = "lower") -> Callable[[Function], Plugin]:
    """Mark a function of two arrays, the actuals and the predictions, that gives one value a row.

    The metric is the weighted mean of those values, and gates call it by the function's name. Pass it in `plugins`.
    """
    if better not in ("lower", "higher", "zero"):
        raise InputError(f'A metric is better "lower", "higher" or at "zero", not {better!r}.')

    def mark(function: Function) -> Plugin:
        key = getattr(function, "__name__", "").lower()  # Rules are read without case.
        if not key.isidentifier():
            raise InputError("A metric is known by its function's name. Write it with def.")
        return Plugin(function, key, str(label or key), str(unit) if unit else None, better)

    return mark


def load_plugins(given: Iterable[Any]) -> tuple[Plugin, ...]:
    """The marked functions among these, and those in the files among them."""
    found: list[Plugin] = []
    for item in given:
        is_file = isinstance(item, str | os.PathLike)
        if not (marked := [one for one in (_run(Path(item)) if is_file else [item]) if isinstance(one, Plugin)]):
            name = f"{item} holds no metric" if is_file else f"{getattr(item, '__name__', item)} is not a metric"
            raise InputError(f"{name}. Put @regdiag.metric() above the function.")
        found += marked
    return tuple(dict.fromkeys(found))


def _run(path: Path) -> list[Any]:
    module = ModuleType(name := f"regdiag_plugin_{path.stem}")
    module.__file__, sys.modules[name] = str(path), module
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:  # The team's code may raise anything.
        reason = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise InputError(f"The plug-in {path} cannot be run: {reason}.") from error
    return list(vars(module).values())
