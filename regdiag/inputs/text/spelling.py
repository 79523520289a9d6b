"""The way in: how a source spells its numbers and dates, and its text as typed Arrow columns."""

from dataclasses import dataclass
from typing import Literal, Self

from regdiag.inputs.arrow import Column, matches
from regdiag.inputs.text.cells import sample
from regdiag.inputs.text.dates import looks_like_dates, looks_like_durations, parse_durations, parse_times
from regdiag.inputs.text.numbers import looks_numeric, parse_numbers
from regdiag.settings import Settings


@dataclass(frozen=True)
class Spelling:
    # As the user gave them.
    decimal: str | None = None
    date_format: str | None = None
    # In a file with semicolons, 1.234 may well be a thousand and more...
    trust_dots: bool = True
    # ...and this mark, found in the columns that leave no doubt, settles it.
    usual_mark: str | None = None

    @classmethod
    def of(cls, settings: Settings, *, trust_dots: bool = True) -> Self:
        return cls(settings.decimal, settings.date_format, trust_dots)

    def kind(self, text: Column) -> Literal["numbers", "dates", "text"]:
        if looks_numeric(text):
            # 007 is a code, and would lose its name as a number.
            return "text" if matches(sample(text), r"^0\d+$").any() else "numbers"
        return "dates" if looks_like_dates(text, self.date_format) else "text"

    def numbers(self, text: Column) -> Column:
        return parse_numbers(text, given=self.decimal, usual=self.usual_mark, trust_dots=self.trust_dots)

    def times(self, text: Column) -> Column:
        return parse_times(text, self.date_format)

    holds_durations = staticmethod(looks_like_durations)
    durations = staticmethod(parse_durations)
