"""The errors that regdiag raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The report cannot be made from this input. The message gives the fact, the place and the way out."""


class TooLargeError(InputError):
    """The input is past one of the stated limits."""


class NoColumnError(InputError):
    """The actual or the prediction cannot be found."""

    def __init__(self, fact: str, way_out: str = "") -> None:
        super().__init__(f"{fact} {way_out}".strip())
        self.fact = fact


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, with a space before it, or nothing."""
    by_lower_case = {name.lower(): name for name in known}
    swapped_letters = [name for name in by_lower_case if sorted(name) == sorted(typed.lower())]
    nearest = swapped_letters or get_close_matches(typed.lower(), by_lower_case, n=1, cutoff=0.5)
    return f' Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else ""
