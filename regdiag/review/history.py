"""The main metrics of a model's saved versions, plotted."""

from regdiag import words
from regdiag.plots import charts
from regdiag.record.schema import Plot, Record


def history_plots(records: list[Record]) -> dict[str, Plot]:
    plots, latest = {}, records[-1]
    x = charts.named_axis("Version", [record.model.version for record in records])
    for key in latest.main_metrics:
        known = {
            position: (
                metric.value,
                metric.value if metric.low is None else metric.low,
                metric.value if metric.high is None else metric.high,
            )
            for position, record in enumerate(records)
            if (metric := record.metrics.get(key)) and metric.value is not None
        }
        if not known:
            continue
        values, lows, highs = zip(*known.values(), strict=True)
        label, unit = latest.metrics[key].label, latest.metrics[key].unit
        y = charts.axis(words.labelled(label, unit), lows, highs)
        first, last = (
            f"{latest.metrics[key].amount(known[position][0])} in {records[position].model.version}"
            for position in (min(known), max(known))
        )
        marks = [
            charts.mark("line", x=list(known), y=values),
            charts.mark("means", x=list(known), y=values, low=lows, high=highs),
        ]
        caption = (
            f"From {first} to {last}, with 95% intervals." if len(known) > 1 else f"{last}, with its 95% interval."
        )
        plots[key] = charts.plot(label, caption, x, y, *marks)
    return plots
