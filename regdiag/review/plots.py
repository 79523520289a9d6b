"""The figures of a comparison, and of a model's saved versions."""

from regdiag import words
from regdiag.plots import charts
from regdiag.record.schema import Comparison, Mark, Plot, Record
from regdiag.review.changes import old_and_new
from regdiag.review.comparison import NOTICEABLE_BIAS

SHOWN = ("mae", "abs_error_p50", "abs_error_p90", "abs_error_p95", "abs_bias")


def change_plot(record: Record, comparison: Comparison) -> Plot | None:
    changes, floor = {}, NOTICEABLE_BIAS * (comparison.metrics["rmse"].old or 0)
    claimed = [key for key in record.metrics if key.startswith(("log_score", "interval_score", "rmse"))]
    for key in (record.loss.metric, *(claimed if record.loss.claim else SHOWN)):
        change = comparison.metrics.get(key) if old_and_new(comparison.metrics.get(key)) else None
        # A percentage of a bias that was about zero would dwarf the rest.
        if change and change.old and change.new is not None and (key != "abs_bias" or change.old > floor):
            moved = change.new - change.old
            ends = (moved if end is None else end for end in (change.low, change.high))
            changes[key] = [float(f"{100 * value / abs(change.old):.4g}") for value in (moved, *ends)]
    if not changes:
        return None
    x = charts.axis("Change in error, with its 95% interval (left is better)", 0, *changes.values(), kind="percent")
    y = charts.named_axis("", [record.metrics[key].label for key in reversed(changes)])
    marks = [
        Mark(kind="ranges", label=comparison.metrics[key].verdict, x=(moved,), y=(row,), low=(low,), high=(high,))
        for row, (key, (moved, low, high)) in enumerate(reversed(changes.items()))
    ]
    verdicts = [comparison.metrics[key].verdict for key in changes]
    caption = (
        f"Of {len(verdicts)} measures of error, {verdicts.count('better')} got better and {verdicts.count('worse')} got"
        " worse. A line is a 95% interval; where it crosses zero, the change may be noise."
    )
    title = f"Change from {comparison.baseline}"
    return Plot(title=title, caption=caption, x=x, y=y, marks=(charts.mark("vline", x=0), *marks))


def history_plots(records: list[Record]) -> dict[str, Plot]:
    plots, latest = {}, records[-1]
    x = charts.named_axis("Version", [record.model.version for record in records])
    for key in latest.main_metrics:
        known = {}
        for position, metric in enumerate(record.metrics.get(key) for record in records):
            if metric and metric.value is not None:
                known[position] = [metric.value if end is None else end for end in (None, metric.low, metric.high)]
        if not known:
            continue
        values, lows, highs = zip(*known.values(), strict=True)
        label, unit = latest.metrics[key].label, latest.metrics[key].unit
        y = charts.axis(words.labelled(label, unit), lows, highs)
        ends, amount = (min(known), max(known)), latest.metrics[key].amount
        first, last = (f"{amount(known[position][0])} in {records[position].model.version}" for position in ends)
        line = charts.mark("line", x=list(known), y=values)
        marks = [line, charts.mark("means", x=list(known), y=values, low=lows, high=highs)]
        caption = f"From {first} to {last}, with 95% intervals." if first != last else f"{last}, with its 95% interval."
        plots[key] = charts.plot(label, caption, x, y, *marks)
    return plots
