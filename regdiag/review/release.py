"""The whole review of one version: its analysis, its comparison with the baseline, and its gates."""

from dataclasses import replace

from regdiag import words
from regdiag.data.test_set import Baseline, Dataset
from regdiag.evaluation import PlotsReady, analyse, examined
from regdiag.metrics.residuals import with_expected_spread
from regdiag.metrics.scores import Scores
from regdiag.record.schema import Record
from regdiag.review.change_plot import change_plot
from regdiag.review.comparison import Pairing, baseline_name, compare, pairing_of
from regdiag.review.gates import Contract
from regdiag.review.matching import Match, match_rows
from regdiag.settings import make_settings


def review(dataset: Dataset, baseline: Baseline, plots_ready: PlotsReady) -> Record:
    dataset = examined(dataset)
    old, match = _earlier(dataset, baseline.source)
    scores = Scores(dataset if old is None else _with_parameters_of(old, dataset))
    record = compared = analyse(scores, plots_ready)
    shared = None
    if old is not None:
        pairing = pairing_of(old, record)
        if match and isinstance(baseline.source, Dataset):
            before, after = _on_shared_rows(replace(dataset, settings=scores.terms.settings), baseline.source, match)
            shared = before.rows, after.rows
            if not match.is_whole:
                pairing = _partial_pairing(match, old, record)
                old, compared = _rescored(old, Scores(before)), _rescored(record, Scores(after))
        elif (
            pairing.matched and baseline.rows and (match := match_rows(baseline.rows, dataset.rows)) and match.is_whole
        ):
            shared = replace(dataset.rows, predicted=baseline.rows.predicted[match.old]), dataset.rows
        name = baseline.name or baseline_name(old, record)
        pairing = replace(pairing, basis=f"{pairing.basis} {baseline.remark}".strip())
        comparison = compare(old, compared, pairing, name, dataset.settings.scorecard)
        plots = {"comparison": plot} if (plot := change_plot(comparison)) else {}
        record = record.model_copy(update={"comparison": comparison, "plots": plots | record.plots})
    contract = Contract(record, scores, baseline, old, shared)
    return record.model_copy(update={"gates": contract.judge(), "gate_levels": contract.kept_levels()})


def _earlier(dataset: Dataset, source: Dataset | Record | None) -> tuple[Record | None, Match | None]:
    """The baseline's record, and the rows that it shares with this version."""
    if not isinstance(source, Dataset):
        return source, None
    match = match_rows(source.rows, dataset.rows)
    scored = _on_shared_rows(dataset, source, match)[0] if match and match.is_whole else examined(source)
    return analyse(Scores(scored), None), match


def _with_parameters_of(old: Record, dataset: Dataset) -> Dataset:
    """The baseline's tolerances and δ, unless the user gave others, so that the metrics stay comparable."""
    settings = dataset.settings
    earlier = make_settings({name: old.settings.get(name) for name in ("tolerances", "huber_delta")})
    delta = earlier.huber_delta if old.settings.get("confidential") or not settings.confidential else None
    return replace(
        dataset,
        settings=settings.but(
            tolerances=settings.tolerances or earlier.tolerances, huber_delta=settings.huber_delta or delta
        ),
    )


def _on_shared_rows(new: Dataset, old: Dataset, match: Match) -> tuple[Dataset, Dataset]:
    """Both versions on the new table's shared rows, which gives them the same segments and blocks."""
    rows = new.rows if len(match.new) == len(new.rows) else new.rows.take(match.new)
    earlier = replace(rows, predicted=old.rows.predicted[match.old], lower=None, upper=None, expected_spread=None)
    if old.rows.lower is not None and old.rows.upper is not None:
        earlier = replace(earlier, lower=old.rows.lower[match.old], upper=old.rows.upper[match.old])
    before = replace(
        new, rows=with_expected_spread(earlier)[0], missing_predictions=old.missing_predictions, design=None, splits={}
    )
    return before, replace(new, rows=rows)


def _rescored(record: Record, scores: Scores) -> Record:
    levels, level_shifts = scores.segments
    settings = record.settings | {"huber_delta": scores.terms.settings.huber_delta}
    return record.model_copy(
        update={
            "metrics": scores.measures.metrics,
            "segments": levels,
            "blocks": scores.measures.shifts | level_shifts,
            "settings": settings,
        }
    )


def _partial_pairing(match: Match, old: Record, new: Record) -> Pairing:
    revised = (
        f" {words.count(match.revised, 'more row has', 'more rows have')} a different actual now."
        if match.revised
        else ""
    )
    return Pairing(
        len(match.new),
        f"The test sets differ: the comparison uses the {words.count(len(match.new), 'row')} matched by {match.by}, "
        f"of {new.data.rows:,} now and {old.data.rows:,} in the baseline.{revised}",
    )
