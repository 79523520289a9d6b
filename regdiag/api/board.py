"""Several models in one table, ranked."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from regdiag.api.arrays import is_names
from regdiag.api.diagnosis import read_arguments, report_of, with_keywords
from regdiag.api.document import Document
from regdiag.api.keywords import Keywords
from regdiag.api.report import Report
from regdiag.contest import Contest
from regdiag.errors import InputError
from regdiag.pipeline import Read
from regdiag.record.leaderboard import Leaderboard, Standing
from regdiag.settings import FORMATS, checked_formats
from regdiag.store import saving


@dataclass(frozen=True)
class Reports(Mapping[str, Report]):
    """Each is made when it is first asked for."""

    contest: Contest
    made: dict[str, Report] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Report:
        if name not in self.made:
            self.made[name] = report_of(self.contest.read.case(self.contest.test_sets[name]))
        return self.made[name]

    def __contains__(self, name: object) -> bool:
        return name in self.contest.test_sets

    def __iter__(self) -> Iterator[str]:
        return (model.name for model in self.contest.leaderboard.models)

    def __len__(self) -> int:
        return len(self.contest.test_sets)


@dataclass(frozen=True, repr=False)
class Board(Document):
    """A leaderboard. `reports` holds each model's own report, on all the rows that it predicts."""

    record: Leaderboard
    reports: Mapping[str, Report]
    templates: Path | None = None
    out: Path = Path("reports")

    @property
    def models(self) -> tuple[Standing, ...]:
        """Best first."""
        return self.record.models

    @property
    def passed(self) -> bool | None:
        """Whether any model passes every gate, or None when there are none."""
        return self.record.passed

    def save(
        self, out: str | os.PathLike[str] | None = None, *, formats: str | Iterable[str] = FORMATS, force: bool = False
    ) -> list[Path]:
        """Write the same files as the command, and return their paths."""
        made = self._documents([*checked_formats(formats)])
        return saving.save_leaderboard(self.record.name, made, Path(out or self.out), force=force)

    def __repr__(self) -> str:
        return f"<regdiag.Board {self.record.name!r} of {len(self.models)} models>"


@with_keywords
def compare(table: Any = None, /, **settings: Unpack[Keywords]) -> Board:
    """Rank every column of predictions in a table. The keywords are those of `diagnose`.

    `predicted` may list the columns, or map names to arrays:

        regdiag.compare(backtest, train=history, season=12)
        regdiag.compare(actual=y, predicted={"ridge": ridge.predict(X), "forest": forest.predict(X)})
    """
    given: dict[str, Any] = dict(settings)
    named = given.pop("predicted", None)
    arrays = {str(name): one for name, one in named.items()} if isinstance(named, Mapping | pd.DataFrame) else {}
    if not (named is None or arrays or is_names(named)):
        raise InputError(
            "To compare, predicted must list several columns, or map each model's name to its predictions."
        )
    source, asked, objects = read_arguments(table, given, None, arrays)
    contest = Contest.of(Read.of(source, asked, objects), list(arrays or named or ()))
    return Board(contest.leaderboard, Reports(contest), asked.templates, asked.out)
