"""Target proxies: columns that are only the answer in disguise, and would otherwise be named as its cause."""

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.mixtures import mixed_columns
from regdiag.data.category import MISSING, Category
from regdiag.data.rows import Predictions
from regdiag.stats.numeric import Floats, Ints, ranks, ratio, stratified_positions, varies

ACTUAL, PREDICTION, ERROR = "the actual", "the prediction", "the error"
Sources = list[tuple[str, Floats, Ints]]


def target_proxies(rows: Predictions) -> dict[str, str]:
    """Each feature that is made from the actual, the prediction or the error, with the reason."""
    if len(rows) < 3:
        return {}
    rows = rows.take(stratified_positions(len(rows), thresholds.PROXY_ROWS))
    sources = _sources(rows)
    found = {name: _copy(values, rows) or _function(values, sources, rows) for name, values in rows.numbers.items()}
    for name, category in rows.categories.items():
        found[name] = found.get(name) or _bins(category, sources)
    honest = {name: values for name, values in rows.numbers.items() if not found[name]}
    found |= dict(mixed_columns(honest, rows))
    return {name: reason for name, reason in found.items() if reason}


def _sources(rows: Predictions) -> Sources:
    """What a disguise may be made from, each with its order. Ties are shuffled, so the file's order tells nothing."""
    relative = [ratio(rows.residual * np.sign(base), np.abs(base)) for base in (rows.actual, rows.predicted)]
    symmetric = ratio(rows.residual, np.abs(rows.actual) + np.abs(rows.predicted))
    errors = [rows.residual, *relative, symmetric]
    named = [(ACTUAL, rows.actual), *((ERROR, part) for error in errors for part in (error, np.abs(error)))]
    shuffled = np.random.default_rng(0).permutation(len(rows))
    varied = [(name, values) for name, values in (*named, (PREDICTION, rows.predicted)) if varies(values)]
    return [(name, values, shuffled[np.argsort(values[shuffled], kind="stable")]) for name, values in varied]


def _copy(values: Floats, rows: Predictions) -> str | None:
    known = np.isfinite(values)
    if np.count_nonzero(known) < 3 or not varies(values[known]):
        return None
    values, actual, predicted, residual = (part[known] for part in (values, rows.actual, rows.predicted, rows.residual))
    slack = thresholds.COPY * float(np.median(np.abs(residual)))
    for name, source in ((ACTUAL, actual), (PREDICTION, predicted), (ERROR, residual), (ERROR, -residual)):
        spread = float(np.mean(np.abs(source - np.median(source))))
        if np.mean(np.abs(values - source)) <= min(slack, thresholds.COPY_OF_SPREAD * spread):
            return f"a copy of {name}"
    if len(values) >= thresholds.FEWEST_FOR_PROXY and len(rows.numbers) > 1 and _is_rescaled(values, predicted):
        return f"a function of {PREDICTION}"
    return None


def _is_rescaled(values: Floats, predicted: Floats) -> bool:
    """Other units or a logarithm. A model with one input is a function of it, so no other form counts."""
    forms = [predicted * np.median(ratio(values * np.sign(predicted), np.abs(predicted)))]
    if predicted.min() > 0:
        forms += [np.log(predicted), np.log1p(predicted), np.log10(predicted)]
    return any(np.mean(np.abs(values - form)) < thresholds.COPY_OF_SPREAD * values.std() for form in forms)


def _function(values: Floats, sources: Sources, rows: Predictions) -> str | None:
    known = np.isfinite(values)
    count = int(np.count_nonzero(known))
    if count < thresholds.FEWEST_FOR_PROXY or not varies(values[known]):
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= count / thresholds.ROWS_PER_BIN:
        return _bins(Category(codes, tuple(MISSING if np.isnan(one) else "" for one in distinct)), sources)
    shuffled = _turns(np.random.default_rng(1).permutation(values[known]))
    for name, source, order in sources:
        turns = _turns(values[order[known[order]]])
        if name == PREDICTION or turns >= thresholds.SOME_ORDER * shuffled:
            continue
        # Rounding adds small turns, which leave the ranks almost untouched.
        exact = turns <= thresholds.TURNS * shuffled and shuffled >= thresholds.FEWEST_FOR_PROXY / 2
        if exact or _rank_gap(values[known], source[known]) < _rounding(name, source, rows):
            return f"a function of {name}"
    return None


def _rounding(name: str, source: Floats, rows: Predictions) -> float:
    """The gap in ranks that rounding may explain: far less than an honest column could come."""
    if name == ACTUAL:
        return min(thresholds.COPY * _rank_gap(rows.predicted, source), 1 / len(np.unique(source)))
    return thresholds.COPY / 3 * _rank_gap(rows.actual, source)


def _turns(values: Floats) -> int:
    rising = values[1:] > values[:-1]
    rising = rising[values[1:] != values[:-1]]
    return int(np.count_nonzero(rising[1:] != rising[:-1]))


def _rank_gap(values: Floats, source: Floats) -> float:
    """How far apart the two orders are at most, for nearly all rows, whether rising or falling."""
    first, second = ranks(values), ranks(source)
    return float(min(np.quantile(np.abs(first - other), 0.95) for other in (second, 1 - second)))


def _bins(category: Category, sources: Sources) -> str | None:
    """Whether each level is one unbroken range of a source, cut where the values run on without a gap."""
    known = np.array([label != MISSING for label in category.labels])[category.codes]
    counts = np.bincount(category.codes[known], minlength=1)
    total, levels = int(counts.sum()), np.count_nonzero(counts)
    shuffled = total - float(counts @ counts) / max(total, 1)
    if min(total, 3 * shuffled) < thresholds.FEWEST_FOR_PROXY or not 2 <= levels <= total / thresholds.ROWS_PER_BIN:
        return None
    cut = []
    for name, source, order in sources:
        order = order[known[order]]
        codes = category.codes[order]
        changes = np.flatnonzero(codes[1:] != codes[:-1])
        if len(changes) - (levels - 1) <= thresholds.TURNS * shuffled / 4:
            cut.append((name, np.diff(source[order]), changes))
    if not cut or {ACTUAL, PREDICTION} <= {name for name, _, _ in cut}:
        return None
    name, steps, changes = cut[0]
    # A prediction with few values may simply be made from this column, and one strong flag can split it in two.
    if name == PREDICTION and (np.count_nonzero(steps) < total / 3 or (levels == 2 and _has_a_dip(steps, changes[0]))):
        return None
    gapless = steps[changes] <= thresholds.REAL_GAP * _steps_beside(steps, changes)
    return f"bins of {name}" if gapless.mean() >= thresholds.MOST_CUTS else None


def _has_a_dip(steps: Floats, cut: int) -> bool:
    """Whether the values lie far thinner around the cut than in the middle of either side."""
    middles = [side[len(side) // 4 : -len(side) // 4] for side in (steps[:cut], steps[cut + 1 :]) if len(side) > 3]
    return all(steps[max(cut - 5, 0) : cut + 6].mean() > thresholds.DIP * middle.mean() for middle in middles)


def _steps_beside(steps: Floats, changes: Ints) -> Floats:
    """The widest step between distinct values near each change of level."""
    moves = np.flatnonzero(steps)
    others = np.setdiff1d(moves, changes)
    if len(others) == 0:
        return steps[changes]
    beside = np.clip(np.searchsorted(others, changes)[:, None] + np.arange(-5, 5), 0, len(others) - 1)
    return np.asarray(steps[others[beside]].max(axis=1))
