"""Whether a figure moved by more than noise between two records."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from regdiag import words
from regdiag.metrics.blocks import BLOCKS
from regdiag.record.schema import SEGMENT_BLOCKS, Change, Direction, Metric, Record
from regdiag.stats.jackknife import standard_error, t_quantile
from regdiag.stats.numeric import Floats

# A level must move by this much of its score to be worth naming.
SMALLEST_LEVEL_CHANGE = 0.02
TOO_FEW = "there are too few rows to tell a change from noise"
# An exposure does not change these.
OF_TOTALS = ("log_score", "actual_over_expected", "bias_pct", "missing_predictions")
Shifts = dict[str, Floats]


def old_and_new(change: Change | None) -> tuple[float, float] | None:
    """The two values, if both exist and mean the same."""
    if change is None or change.old is None or change.new is None or change.why not in (None, TOO_FEW):
        return None
    return change.old, change.new


def redefinition(old: Record, new: Record, key: str) -> str | None:
    """What changed the metric's meaning from one version to the other, if anything did."""
    if key not in OF_TOTALS and bool(old.settings.get("exposure")) != bool(new.settings.get("exposure")):
        return "only one of the two versions has an exposure"
    before, after = (record.metrics[key].parameters if key in record.metrics else {} for record in (old, new))
    return next((f"{name} changed" for name in before.keys() & after.keys() if before[name] != after[name]), None)


def deciding_metric(new: Record, changes: Mapping[str, Change]) -> str:
    """The loss's own, unless the two versions have different losses. Two families are compared by their likelihood."""
    candidates = new.loss.metric, "log_score", "mae" if new.loss.metric == "pinball" else "rmse"
    return next((key for key in candidates if old_and_new(changes.get(key))), new.loss.metric)


def metric_changes(old: Record, new: Record, *, paired: bool) -> dict[str, Change]:
    changes = {}
    for key, metric in new.metrics.items():
        before = old.metrics[key].value if key in old.metrics else None
        if metric.value is None and before is None:
            continue
        if before is None or metric.value is None:
            why = "the baseline does not have it" if before is None else metric.why
            changes[key] = Change(old=before, new=metric.value, verdict="not_comparable", why=why)
        elif why := redefinition(old, new, key):
            changes[key] = Change(old=before, new=metric.value, verdict="not_comparable", why=why)
        else:
            shifts = _shifts(old, key), _shifts(new, key)
            changes[key] = _metric_change(metric, before, metric.value, *shifts, paired=paired)
    if "bias" in changes and "abs_bias" in changes:
        changes["abs_bias"] = _without_sign(changes["bias"])
    return changes


def _metric_change(metric: Metric, old: float, new: float, before: Shifts, after: Shifts, *, paired: bool) -> Change:
    gain = metric.shortfall(old) - metric.shortfall(new)
    margin = 0.0 if metric.scale == "rows" else margin_of(before, after, paired=paired)
    if margin is None:
        return Change(old=old, new=new, verdict="same" if old == new else "not_comparable", why=TOO_FEW)
    moved = abs(new - old) > margin
    if metric.better in ("zero", "ideal"):  # From +1 to −1 is a real change, and no nearer zero.
        mirrored = margin_of({way: -shifts for way, shifts in before.items()}, after, paired=paired)
        moved = moved and abs(new + old - 2 * (metric.ideal or 0)) > (mirrored or 0)
    verdict = _direction(gain if moved else 0)
    return Change(old=old, new=new, low=new - old - margin, high=new - old + margin, verdict=verdict)


def _without_sign(bias: Change) -> Change:
    if bias.old is None or bias.new is None or bias.low is None or bias.high is None:
        return bias.model_copy(update={"old": bias.old and abs(bias.old), "new": bias.new and abs(bias.new)})
    change, margin = abs(bias.new) - abs(bias.old), (bias.high - bias.low) / 2
    margin = max(margin, abs(change)) if bias.verdict == "same" else min(margin, abs(change))
    return Change(old=abs(bias.old), new=abs(bias.new), low=change - margin, high=change + margin, verdict=bias.verdict)


def level_changes(old: Record, new: Record, *, paired: bool) -> dict[str, dict[str, Change]]:
    """Each level's score. The 5% chance of a false alarm is shared among all the levels looked at."""
    is_alike = old.loss.metric == new.loss.metric and not redefinition(old, new, new.loss.metric)
    shared = (name for name in new.segments if name in old.segments and is_alike)
    common = {name: words.counterparts(new.segments[name], old.segments[name]) for name in shared}
    chance = 0.05 / max(sum(map(len, common.values())), 1)
    changes: dict[str, dict[str, Change]] = {name: {} for name in common}
    for name, labels in common.items():
        for label in filter(labels.get, new.segments[name]):
            sides = (old, labels[label]), (new, label)
            before, after = (record.score(record.segments[name][spelling]) for record, spelling in sides)
            kept = (record.blocks.get(SEGMENT_BLOCKS + name, {}).get(spelling) for record, spelling in sides)
            shifts = ({"level": np.array(found)} if found else {} for found in kept)
            margin = margin_of(*shifts, paired=paired, chance=chance)
            moved = margin is not None and abs(after - before) > max(margin, SMALLEST_LEVEL_CHANGE * before)
            verdict = "not_comparable" if margin is None else _direction(before - after if moved else 0)
            why = TOO_FEW if margin is None else None
            changes[name][label] = Change(old=before, new=after, verdict=verdict, why=why)
    return changes


def _direction(gain: float) -> Direction:
    return "better" if gain > 0 else "worse" if gain < 0 else "same"


def _shifts(record: Record, key: str) -> Shifts:
    ways = (way for way in record.blocks if not way.startswith(SEGMENT_BLOCKS))
    return {way: np.array(record.blocks[way][key]) for way in ways if key in record.blocks[way]}


def margin_of(before: Shifts, after: Shifts, *, paired: bool, chance: float = 0.05) -> float | None:
    """Half the width of the interval of new minus old."""
    if not before or not after:
        return None
    if paired and all(way in before and len(before[way]) == len(shifts) for way, shifts in after.items()):
        return max(_margins({way: shifts - before[way] for way, shifts in after.items()}, chance))
    return math.hypot(max(_margins(before, chance)), max(_margins(after, chance)))


def _margins(ways: Shifts, chance: float) -> Iterator[float]:
    for way, shifts in ways.items():
        yield t_quantile(len(shifts) - 1, chance) * standard_error(shifts)
        # Errors that linger across the blocks' edges show up in blocks twice as long.
        if way == "time" and len(shifts) == BLOCKS:
            halves = shifts.reshape(-1, 2).sum(axis=1) * (BLOCKS - 1) / (BLOCKS - 2)
            yield t_quantile(len(halves) - 1, chance) * standard_error(halves)
