"""From a table to its record: read, resolve, evaluate, compare, gate, redact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from regdiag.baselines import KINDS, Kind, Located, locate_baseline, saved_baseline, scored_baseline, with_baseline
from regdiag.data.resolved import Resolved
from regdiag.data.test_set import TestSet
from regdiag.evaluation import Evaluation
from regdiag.forecasts import forecast_of
from regdiag.inputs.files import model_name, read_file
from regdiag.inputs.late_actuals import Joined, with_actuals
from regdiag.inputs.models.fitted import Fitted
from regdiag.inputs.prepare import prepare
from regdiag.inputs.table import Table
from regdiag.plugins import load_plugins
from regdiag.privacy.redaction import redacted
from regdiag.record.schema import Plot, Record
from regdiag.review.gates import Contract
from regdiag.review.names import check_names
from regdiag.review.rival import Rival
from regdiag.settings import Settings


@dataclass(frozen=True)
class Given:
    """What came from Python as objects, and so has no name among the settings."""

    baseline: Any = None
    train: Table | None = None
    actuals: Table | None = None
    fitted: Fitted | None = None


@dataclass(frozen=True)
class Case:
    """A forecast and its baseline, ready to be reviewed."""

    evaluation: Evaluation
    rival: Rival

    def plots(self) -> Iterator[dict[str, Plot]]:
        """The standard plots, and after the search those of the causes. Redaction may still change a few."""
        yield self.evaluation.plots
        yield self.evaluation.causes.plots


@dataclass(frozen=True)
class Read:
    """The tables, before any column is scored."""

    table: Table
    settings: Resolved
    located: Located
    given: Given
    joined: Joined | None

    @staticmethod
    def of(source: Path | Table, asked: Settings, given: Given, kinds: Sequence[Kind] = KINDS) -> "Read":
        check_names(asked, plugins := load_plugins(asked.plugins))
        table, name = (source, "model") if isinstance(source, Table) else (read_file(source, asked), model_name(source))
        settings, joined = Resolved.of(asked, name, plugins), None
        if actuals := read_file(asked.actuals, asked) if asked.actuals else given.actuals:
            joined = with_actuals(table, actuals, settings)
            table, settings = joined.table, joined.settings
        located = locate_baseline(table, settings, given.baseline, kinds)
        if isinstance(located, Table) and actuals and not located.find(settings.actual):
            located = with_actuals(located, actuals, Resolved.of(asked, name, plugins)).table
        return Read(table, with_baseline(settings, located), located, given, joined)

    def test_set(self, settings: Resolved) -> TestSet:
        asked = settings.asked
        found = prepare(self.table, settings, read_file(asked.train, asked) if asked.train else self.given.train)
        joined = self.joined
        return replace(found, unmatched=joined.unmatched, remarks=(joined.remark, *found.remarks)) if joined else found

    def case(self, test_set: TestSet) -> Case:
        saved, fitted = saved_baseline(self.located, test_set), self.given.fitted
        forecast = forecast_of(test_set, test_set.settings.predicted, saved.edges, fitted)
        rival = Rival(scored_baseline(self.located, forecast, fitted) or saved, forecast)
        return Case(Evaluation(rival.scores), rival)


def load(source: Path | Table, asked: Settings, given: Given | None = None, kinds: Sequence[Kind] = KINDS) -> Case:
    read = Read.of(source, asked, given or Given(), kinds)
    return read.case(read.test_set(read.settings))


def review(case: Case) -> Record:
    pa.default_memory_pool().release_unused()  # The table's text may have been larger than the numbers made from it.
    rival, record = case.rival, case.evaluation.record
    if case.evaluation.depth == "all":
        record = record.model_copy(update={"plots": case.evaluation.plots | record.plots})
    record = rival.compared(record, shared := rival.shared(record))
    record = Contract(record, rival.scores, rival.baseline, rival.record, shared).judged()
    return redacted(record)
