"""An error on a few days: holidays, the turn of the month, the same dates each year, or single dates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import PREDICTION, Shape, levels_of
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.calendars import best_calendar, yearly_days
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.causes.scoring import Pattern
from regdiag.data.timeline import DAY
from regdiag.record.schema import Condition, Factor
from regdiag.stats.numeric import Floats, fraction, ratio

DATE, DAY_OF_MONTH = Factor(of="date"), Factor(of="day")
# For each name, the labels of its days.
Days = Mapping[str, Sequence[str]]
# Each runs inward from its first day, for as long as the days stand out.
TURNS = {"last": ("last", "second last", "third last"), "first": ("1", "2", "3"), "15th": ("15",)}


def propose(sample: Sample) -> Iterator[Pattern]:
    if (
        (time := sample.rows.time) is None
        or not time.is_calendar
        or time.values[-1] - time.values[0] < thresholds.FEWEST_DAYS * DAY
    ):
        return
    days = levels_of(DATE, sample.rows)
    levels, dates = sample.centred.by(days.codes), list(days.labels)
    is_daily = (
        len(dates) >= thresholds.FEWEST_DAYS and np.median(np.diff(np.array(dates, "datetime64[D]")).astype(int)) == 1
    )
    if (
        not is_daily
        or levels.gain.sum() - len(dates) * (sample.centred.total - levels.gain.sum()) / sample.size < sample.least
    ):
        return
    yield from _turns_of_the_month(sample)
    pull = (levels.mean - np.median(levels.mean)) * np.sqrt(levels.mass)
    for sign in (1, -1):
        worst = np.sort(np.maximum(sign * pull, 0))[-int(thresholds.ODD_DAYS * len(pull)) - 1 :]
        if worst @ worst > thresholds.ODD_DAYS_HOLD * (pull @ pull):
            score = ratio(sign * pull, np.quantile(np.abs(pull), 0.68) or sample.rms / 1000)
            yield from _odd_days(dates, score, levels, sign, sample)


def _turns_of_the_month(sample: Sample) -> Iterator[Pattern]:
    """Only days that stand out from the others, in nearly every month."""
    days, dates = levels_of(DAY_OF_MONTH, sample.rows), levels_of(DATE, sample.rows).codes
    mean, off = sample.centred.by(days.codes, len(days.labels)).mean, {}
    usual = float(np.median(mean))

    def stands_out(label: str) -> bool:
        at = days.labels.index(label)
        each = sample.centred.by(np.where(days.codes == at, dates + 1, 0))
        months = (each.mean[1:][each.rows[1:] > 0] - usual) * np.sign(apart := mean[at] - usual)
        is_apart = abs(apart) > thresholds.ODD_DAY * 1.48 * np.median(np.abs(mean - usual))
        return bool(
            is_apart and len(months) >= thresholds.FEWEST_HOLIDAYS and np.quantile(months, 0.25) > abs(apart) / 3
        )

    for end, labels in TURNS.items():
        if run := list(takewhile(stands_out, labels)):
            off[f"the {end} {len(run)} days of each month" if run[1:] else f"the {end} day of each month"] = run
    if off:
        yield _pattern("monthly", DAY_OF_MONTH, off, sum(map(len, TURNS.values())), 0, sample)


def _odd_days(dates: list[str], score: Floats, levels: Levels, sign: int, sample: Sample) -> Iterator[Pattern]:
    # A long run of odd days is an episode.
    beside = np.lib.stride_tricks.sliding_window_view(
        np.pad(score, thresholds.DAYS_BESIDE, "reflect"), 2 * thresholds.DAYS_BESIDE + 1
    )
    score = score - np.maximum(np.median(beside, axis=1), 0)
    if np.count_nonzero(score > thresholds.ODD_DAY) < 2:
        return
    if len(dates) >= thresholds.CALENDAR_DAYS and (calendar := best_calendar(dates, score)):
        yield _pattern("holidays", DATE, calendar.holidays, thresholds.CALENDARS_TRIED, sign, sample, calendar.country)
    if named := yearly_days(dates, score):
        yield _pattern("yearly", DATE, named, 8 * 365, sign, sample)
    # One row on one day is an outlier, and one day or a run of days an episode.
    is_whole = np.abs(levels.mean) * levels.rows**0.5 > thresholds.SLICE_SURE * np.sqrt(
        np.maximum(levels.square - levels.mean**2, 0)
    )
    lone = np.flatnonzero((score > thresholds.LONE_DAY) & (levels.rows >= sample.columns.fewest) & is_whole)
    if np.any(np.diff(lone) > 1):
        lone = lone[np.argsort(-score[lone], kind="stable")[: thresholds.MOST_LONE_DAYS]]
        pattern = _pattern("", DATE, {dates[at]: [dates[at]] for at in lone}, len(dates), sign, sample)
        yield replace(pattern, goes_on=False)


def _pattern(
    variant: str, source: Factor, days: Days, tries: int, sign: int, sample: Sample, country: str | None = None
) -> Pattern:
    """The days share one offset or percentage, and each name adds its own where the rows bear that out."""
    rows = sample.rows
    each = [Shape.of(rows, source, levels=dict.fromkeys(labels, 1.0)) for labels in days.values()]
    every = Shape.of(rows, source, levels={label: 1.0 for labels in days.values() for label in labels})
    shapes = [every, *each] if each[1:] else [every]
    if sample.is_a_factor(every):
        shapes = [one * Shape.of(rows, PREDICTION) for one in shapes]
    remedies = [shapes[:1], shapes[1:]] if shapes[1:] else [shapes]
    fitted = [np.sum([sample.fit(one.values)[0] * one.values for one in some], axis=0) for some in remedies]
    noise, gains = sample.total / sample.size, [sample.fit(one)[1] for one in fitted]
    is_varied = variant in ("", "monthly") or gains[-1] - gains[0] > thresholds.FACTOR_LUCK * noise * len(each)
    used = remedies[-1] if is_varied else remedies[0]
    first, *others = (one * sample.fit(one.values)[0] for one in used)
    describe = partial(_describe, variant, source, days, every, country)
    pattern = Pattern("special_days", (rows.timeline.name,), sum(others, first), describe, len(each), tries, sign)
    return replace(
        pattern, remedy=Remedy(tuple(used)), preference=thresholds.DAYS_PREFERENCE[variant], broken=every.values > 0
    )


def _describe(
    variant: str, source: Factor, days: Days, every: Shape, country: str | None, errors: Errors, sample: Sample
) -> Finding:
    rows, inside = errors.rows, every.on(errors.rows).values > 0
    named = {label: at for at, labels in enumerate(days.values()) for label in labels}
    category, names = levels_of(source, rows), [*days, "other days"]
    levels = errors.by(np.array([named.get(label, len(days)) for label in category.labels])[category.codes], len(names))
    worst = [names[at] for at in np.argsort(-levels.gain[:-1], kind="stable")]
    dates = levels_of(DATE, rows)
    present = tuple(dates.labels[at] for at in np.unique(dates.codes[inside]))
    facts = {"names": worst, "country": country, "days": len(present), "mean": errors.by(inside).mean[1]}
    facts |= {"rest": levels.mean[-1], "held": fraction(errors.losses[inside].sum(), errors.whole)}
    shown = figures.shown_levels(levels, np.append(levels.gain[:-1], np.inf), rows.smallest_group, most=8)
    place = (
        Condition(column=rows.timeline.name, levels=present)
        if source == DATE
        else Condition(column="day", levels=tuple(named))
    )
    plot = figures.by_level("day", names, levels, shown, rows)
    return Finding(f"special_days.{variant}".rstrip("."), facts, plot, conditions=(place,))
