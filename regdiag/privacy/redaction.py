"""The last step of every report. In a confidential one, whatever is not cleared here is withheld."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from regdiag import words
from regdiag.data.category import WITHHELD
from regdiag.privacy.disclosure import IS_WITHHELD, is_too_few
from regdiag.record import schema
from regdiag.record.schema import Check, Fact, Hypothesis, Mark, Plot, Record, hypothesis_plot

# For each kind of fact, the fields that describe no single row. A kind that is not listed is taken out whole.
CLEARED_FIELDS: dict[type[Fact], str] = {
    schema.Record: "format model regdiag settings data loss gates metrics checks residuals segments breakdowns"
    " splits moved_features linear_fit comparison hypotheses headroom slices searched blocks gate_levels plots",
    schema.Model: "name version",
    schema.Objective: "metric name claim cards",
    schema.Data: "rows rows_dropped missing_actuals missing_predictions set_aside columns ignored withheld period"
    " many_zeros unmatched remarks fingerprint test_fingerprint pairing",
    schema.Metric: "value low high why note label unit scale better ideal meaning gloss parameters",
    schema.Check: "verdict label summary size tests rows",
    schema.Statistic: "statistic p_value df why label",
    schema.RowList: "count worst",
    schema.Residuals: "quantiles gap worst beyond_3_sigma",
    schema.Level: "rows r2 rmse mae bias share small coverage why",
    schema.Breakdown: "levels summary",
    schema.LinearFit: "summary influential variance_inflation",
    schema.Hypothesis: "kind title columns where conditions at share rmse_after evidence gain signs symptoms verify"
    " fix only_within",
    schema.Headroom: "value low high why",
    schema.Slice: "conditions where rows bias actual_over_expected share score old",
    schema.Condition: "column levels",
    schema.Gate: "rule metric check relative each value limit passed warn_only action why levels",
    schema.LevelResult: "value passed",
    schema.GateLevels: "edges labels values",
    schema.Comparison: "baseline paired unpaired_by matched_rows basis headline caveats metrics segments checks"
    " slices hypotheses scorecard",
    schema.Change: "old new low high verdict why",
    schema.Scorecard: "winner score parts summary",
    schema.ScorePart: "weight gain part",
    schema.Plot: "title caption x y marks",
    schema.Axis: "label low high kind names",
    schema.Mark: "kind label x y low high counts",
}
CLEARED_SETTINGS = """
    actual predicted time entity horizon cutoff actuals season split segments features ignore id weight model
    model_version unit n_features
    tolerances under_cost huber_delta bounds window lower upper coverage train plugins baseline gates
    allow_no_baseline scorecard notes confidential paper
    exposure family power quantile quantile_columns
""".split()
# The analyses whose words and figures keep to `disclosure` and to `smallest_group`.
CLEARED_CHECKS = """
    calibration linearity heteroscedasticity autocorrelation stability normality bounds interval_coverage target_shift
    dispersion zeros
""".split()
CLEARED_CAUSES = """
    wrong_scale misaligned_rows time_lag leakage fallback_prediction prediction_cap target_cap target_shift outliers
    bias miscalibration missed_feature interaction segment_bias segment_noise heteroscedasticity level_shift drift
    seasonality autocorrelation no_skill
""".split()
CLEARED_PLOTS = """
    comparison actual_predicted tolerance heat_map residual_fitted qq residual_order histogram autocorrelation
    rolling_r2 horizon_error horizon_coverage by_tenth by_level lorenz counts reliability double_lift
""".split()
CLEARED_MARKS = "density heat line guide band bars means hline vline required ranges".split()
# Its points are means of ten rows.
AVERAGED_PLOT = "qq"


def redacted(record: Record) -> Record:
    if not record.is_confidential:
        return record
    causes = [hypothesis_plot(rank) for rank, found in enumerate(record.hypotheses, 1) if found.kind in CLEARED_CAUSES]
    settings = {name: value if name in CLEARED_SETTINGS else _hidden(value) for name, value in record.settings.items()}
    checks = {key: check if key in CLEARED_CHECKS else _verdict_only(check) for key, check in record.checks.items()}
    hypotheses = tuple(found if found.kind in CLEARED_CAUSES else _kind_only(found) for found in record.hypotheses)
    plots = redacted_plots(record.plots, causes)
    named = {"settings": settings, "checks": checks, "hypotheses": hypotheses, "plots": plots}
    return Record.model_validate(_cleared(record.model_copy(update=named)))


def redacted_plots(plots: Mapping[str, Plot], causes: Collection[str]) -> dict[str, Plot]:
    def marks(name: str) -> Iterator[Mark]:
        for mark in plots[name].marks:
            if mark.kind in CLEARED_MARKS or name == AVERAGED_PLOT:
                counts = tuple(tuple(0 if is_too_few(rows) else rows for rows in line) for line in mark.counts)
                yield mark.model_copy(update={"counts": counts})

    shown = (name for name in plots if name in CLEARED_PLOTS or name in causes)
    return {name: plots[name].model_copy(update={"marks": tuple(marks(name))}) for name in shown}


def as_baseline(old: Record, new: Record) -> Record:
    """The baseline without what the new report must not show. Its own words may name rows or levels."""
    columns, is_stricter = new.data.columns, new.is_confidential and not old.is_confidential
    shown = {*(columns["features"] or ()), *(columns["segments"] or ()), columns["time"]} - new.data.withheld.keys()
    hypotheses = []
    for found in old.hypotheses:
        is_shown = shown >= {*found.columns} and not is_stricter
        hypotheses.append(found if is_shown else found.model_copy(update={"title": _kind_only(found).title}))
    metrics = dict(old.metrics)
    for key in metrics.keys() & new.metrics.keys() if new.is_confidential else ():
        if new.metrics[key].value is None:
            del metrics[key]
        elif key.startswith("abs_error") and (value := metrics[key].value):
            metrics[key] = metrics[key].model_copy(update={"value": words.rounded_up(value, digits=3)})
    return old.model_copy(update={"hypotheses": tuple(hypotheses), "metrics": metrics})


def _cleared(value: Any) -> Any:
    """As plain data. A field that is left out takes its default, and one that has none stops the report."""
    if isinstance(value, Fact):
        # A level's further fields are metrics, which were cleared or withheld when they were measured.
        cleared = [*CLEARED_FIELDS[type(value)].split(), *(value.model_extra or ())]
        return {name: _cleared(part) for name, part in value if name in cleared and _is_listed(part)}
    if isinstance(value, dict):
        return {key: _cleared(part) for key, part in value.items() if _is_listed(part)}
    return [_cleared(part) for part in value if _is_listed(part)] if isinstance(value, tuple | list) else value


def _is_listed(value: object) -> bool:
    return not isinstance(value, Fact) or type(value) in CLEARED_FIELDS


def _hidden(setting: Any) -> Any:
    return {name: [WITHHELD] for name in setting} if isinstance(setting, dict) else setting and WITHHELD


def _verdict_only(check: Check) -> Check:
    return Check(verdict=check.verdict, label=check.label, summary=f"{words.sentence(IS_WITHHELD)}.")


def _kind_only(found: Hypothesis) -> Hypothesis:
    title = f"{found.kind.replace('_', ' ').capitalize()} {words.listing(found.columns)}".strip()
    hidden: Any = dict.fromkeys(("evidence", "verify", "fix"), WITHHELD)
    return Hypothesis(kind=found.kind, title=title, columns=found.columns, **hidden)
