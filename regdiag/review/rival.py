"""The baseline laid beside the new forecast: the rows that they share, and the figures of both on those."""

from dataclasses import dataclass, replace
from functools import cached_property

from regdiag import words
from regdiag.causes.slices.listing import worse_slices
from regdiag.data.rows import Predictions
from regdiag.data.test_set import Baseline, Forecast
from regdiag.evaluation import Evaluation
from regdiag.metrics.scores import Scores
from regdiag.plots.claims import double_lift
from regdiag.privacy.disclosure import inherited_parameter
from regdiag.record.schema import Record
from regdiag.review.comparison import Pairing, baseline_name, compare, pairing_of
from regdiag.review.matching import Match, match_rows
from regdiag.review.plots import change_plot
from regdiag.settings import make_settings


@dataclass(frozen=True)
class Rival:
    baseline: Baseline
    forecast: Forecast

    @cached_property
    def match(self) -> Match | None:
        if not isinstance(source := self.baseline.source, Forecast):
            return None
        return match_rows(source.rows, self.forecast.rows, is_one_table=source.test_set is self.forecast.test_set)

    @cached_property
    def _own_scores(self) -> Scores | None:
        """On the new table's rows if it has just those, which gives both the same segments and blocks."""
        if not isinstance(source := self.baseline.source, Forecast):
            return None
        if self.match and self.match.is_whole:
            source = _on_shared_rows(self.forecast, source.rows, self.match, source.missing_predictions)
        return Scores(source, source.settings)

    @cached_property
    def record(self) -> Record | None:
        saved = self.baseline.source if isinstance(self.baseline.source, Record) else None
        return Evaluation(self._own_scores, "hypotheses").record if self._own_scores else saved

    @cached_property
    def scores(self) -> Scores:
        """The new forecast's, with the baseline's tolerances and δ unless the user gave others, to stay comparable."""
        settings, source = self.forecast.settings, self.baseline.source
        if isinstance(source, Record):
            saved = make_settings({name: source.settings.get(name) for name in ("tolerances", "huber_delta")})
            tolerances, delta = saved.tolerances, inherited_parameter(saved.huber_delta, source, settings.asked)
        elif self._own_scores:
            tolerances, delta = self._own_scores.facts.settings.tolerances, self._own_scores.facts.settings.huber_delta
        else:
            return Scores(self.forecast, settings)
        tolerances, delta = settings.tolerances or tolerances, settings.huber_delta or delta
        return Scores(self.forecast, replace(settings, tolerances=tolerances, huber_delta=delta))

    def shared(self, record: Record) -> tuple[Scores, Scores] | None:
        """The baseline's figures and the new forecast's on the rows that they share, if its rows are at hand."""
        source, rows, settings = self.baseline.source, self.baseline.rows, self.scores.facts.settings
        if self._own_scores and self.match and self.match.is_whole:
            return self._own_scores, self.scores
        if isinstance(source, Forecast) and self.match:
            before = _on_shared_rows(self.forecast, source.rows, self.match, source.missing_predictions)
            after = replace(self.forecast, rows=self.forecast.rows.take(self.match.new))
            return Scores(before, settings), Scores(after, settings)
        is_same_test = isinstance(source, Record) and source.data.test_fingerprint == record.data.test_fingerprint
        if is_same_test and rows and (match := match_rows(rows, self.forecast.rows)) and match.is_whole:
            return Scores(_on_shared_rows(self.forecast, rows, match, 0), settings), self.scores
        return None

    def compared(self, record: Record, shared: tuple[Scores, Scores] | None) -> Record:
        """The new forecast's record, with its comparison and that one's plot."""
        if (old := self.record) is None:
            return record
        new, pairing, match = record, pairing_of(old, record), self.match
        if shared and match and not match.is_whole:
            pairing = Pairing(_partial_basis(match, old, new), len(match.new))
            old, new = _rescored(old, shared[0]), _rescored(new, shared[1])
        pairing = replace(pairing, basis=f"{pairing.basis} {self.baseline.remark}".strip())
        name = self.baseline.name or baseline_name(old, new)
        is_alike = shared and shared[0].forecast.rows.claim.levels == shared[1].forecast.rows.claim.levels
        slices = worse_slices(*(one.forecast.rows for one in shared)) if shared and is_alike else None
        comparison = compare(old, new, pairing, name, self.forecast.settings.asked.scorecard, slices)
        plots = {"comparison": plot} if (plot := change_plot(record, comparison)) else {}
        if shared and self.forecast.rows.claim.shape and (lift := double_lift(*(one.forecast.rows for one in shared))):
            plots["double_lift"] = lift
        return record.model_copy(update={"comparison": comparison, "plots": plots | record.plots})


def _on_shared_rows(new: Forecast, old: Predictions, match: Match, missing_predictions: int) -> Forecast:
    """The baseline as one more forecast of the new test set."""
    rows = new.rows if len(match.new) == len(new.rows) else new.rows.take(match.new)
    rows = rows.with_predictions_of(old, match.old)
    return replace(new, rows=rows, missing_predictions=missing_predictions, design=None, splits={})


def _rescored(record: Record, scores: Scores) -> Record:
    figures = {"metrics": scores.measures.metrics, "segments": scores.segments, "blocks": scores.shifts}
    return record.model_copy(update=figures)


def _partial_basis(match: Match, old: Record, new: Record) -> str:
    revised = f" {words.count(match.revised, 'more row has', 'more rows have')} a different actual now."
    return (
        f"The test sets differ: the comparison uses the {words.count(len(match.new), 'row')} matched by {match.by}, "
        f"of {new.data.rows:,} now and {old.data.rows:,} in the baseline.{revised if match.revised else ''}"
    )
