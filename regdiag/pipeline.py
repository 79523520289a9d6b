"""From a table to its record: read, resolve, evaluate, compare, gate, redact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from regdiag.baselines import KINDS, Kind, locate_baseline, saved_baseline, scored_baseline, with_baseline
from regdiag.data.resolved import Resolved
from regdiag.evaluation import Evaluation
from regdiag.forecasts import forecast_of
from regdiag.inputs.files import model_name, read_file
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


def load(source: Path | Table, asked: Settings, given: Given | None = None, kinds: Sequence[Kind] = KINDS) -> Case:
    given, plugins = given or Given(), load_plugins(asked.plugins)
    check_names(asked, plugins)
    table, name = (source, "model") if isinstance(source, Table) else (read_file(source, asked), model_name(source))
    settings = Resolved.of(asked, name, plugins)
    located = locate_baseline(table, settings, given.baseline, kinds)
    settings = with_baseline(settings, located)
    test_set = prepare(table, settings, read_file(asked.train, asked) if asked.train else given.train)
    saved = saved_baseline(located, test_set)
    forecast = forecast_of(test_set, test_set.settings.predicted, saved.edges, given.fitted)
    rival = Rival(scored_baseline(located, forecast, given.fitted) or saved, forecast)
    return Case(Evaluation(rival.scores), rival)


def review(case: Case) -> Record:
    pa.default_memory_pool().release_unused()  # The table's text may have been larger than the numbers made from it.
    rival, record = case.rival, case.evaluation.record
    record = record.model_copy(update={"plots": case.evaluation.plots | record.plots})
    record = rival.compared(record, shared := rival.shared(record))
    record = Contract(record, rival.scores, rival.baseline, rival.record, shared).judged()
    return redacted(record)
