"""Residual diagnostics for regression models: why a model is off, where, and what a fix would gain."""

from typing import TYPE_CHECKING, Any

from regdiag.errors import InputError
from regdiag.plugins import metric
from regdiag.version import VERSION

if TYPE_CHECKING:
    from regdiag.api.board import Board, compare
    from regdiag.api.diagnosis import diagnose, diagnose_model
    from regdiag.api.report import Diff, Report, diff, load

__version__ = VERSION
__all__ = ["Board", "Diff", "InputError", "Report", "compare", "diagnose", "diagnose_model", "diff", "load", "metric"]


def __getattr__(name: str) -> Any:
    """The libraries behind each name load on its first use, so that importing regdiag is instant."""
    if name in ("diagnose", "diagnose_model"):
        from regdiag.api import diagnosis

        return getattr(diagnosis, name)
    if name in ("Board", "compare"):
        from regdiag.api import board

        return getattr(board, name)
    if name in __all__:
        from regdiag.api import report

        return getattr(report, name)
    raise AttributeError(f"module 'regdiag' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
