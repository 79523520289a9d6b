"""Does the size of the error depend on the prediction?"""

import numpy as np
from scipy.special import chdtrc, fdtr, fdtrc, stdtr

from regdiag import words
from regdiag.checks.subject import Subject, not_run, statistic, verdict
from regdiag.data.rows import Predictions
from regdiag.record.schema import Check, Statistic
from regdiag.stats.groups import means, quantile_bins
from regdiag.stats.numeric import Floats, Ints, ranks, standardised, varies
from regdiag.stats.regression import powers, regression

# The spread in the widest fifth of the predictions over that in the narrowest.
WARN, FAIL = 1.3, 2.0
LARGEST_RATIO = 100.0
CHUNK_CELLS = 1_000_000


def heteroscedasticity(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    rows, claim = subject.rows, subject.rows.claim
    if claim.quantile and not rows.intervals:
        return not_run("one quantile claims no spread")
    if rows.has_coarse_quantiles:
        return not_run("the intervals are too coarse to measure a spread by")
    on_features = {"breusch_pagan_features": _on_features(rows)} if rows.numbers else {}
    if subject.distinct_predictions == 1:
        return not_run("every prediction is the same", on_features)
    if subject.line_is_exact:
        return not_run("the actuals lie exactly on a line through the predictions", on_features)
    residual = subject.off_line
    tests = {
        "breusch_pagan": _breusch_pagan(residual, subject.score, degree=1),
        "white": _breusch_pagan(residual, subject.score, degree=2 if _has_a_square(subject.score) else 1),
        "goldfeld_quandt": _goldfeld_quandt(subject),
        "spearman": _spearman(rows.predicted, rows.by_prediction, np.abs(residual)),
        **on_features,
    }
    is_measured = rows.is_sparse_counts and claim.working.link != "logit"
    if (claim.recognised and not is_measured) or (claim.family and not claim.has_distribution):
        return not_run("the spread of such actuals must follow the prediction", tests)
    ranked = tests["spearman"]
    predicted = rows.predicted
    if not subject.tame.all():  # A wild row tilts the line, and so every other row's distance from it.
        predicted = rows.predicted[subject.tame]
        score, residual = standardised(predicted), standardised(rows.diagnostic_residual[subject.tame])
        residual = residual - score * (score @ residual) / len(score)
        ranked = _spearman(predicted, np.argsort(predicted), np.abs(residual))
    fifths = _fifths(predicted, residual)
    if fifths is None:
        return not_run("too few rows have different predictions", tests)
    ratio, p_value, wide, narrow = fifths
    # The ranks of small counts follow the prediction even when their variance is right.
    if ranked.p_value is not None and (claim.family or not rows.is_sparse_counts):
        p_value = 2 * min(p_value, ranked.p_value)
    result = verdict(p_value, size=ratio, warn=WARN, fail=FAIL)
    beyond = "" if rows.expected_spread is None and not claim.family else ", given the spread expected of each row"
    if result != "pass":
        times = f"over {LARGEST_RATIO:g}" if ratio == LARGEST_RATIO else words.number(ratio, 2)
        summary = f"Errors scatter {times} times as widely for {wide} predictions as for {narrow} ones{beyond}."
    elif ratio < WARN:
        summary = f"Errors are about as wide for low predictions as for high ones{beyond}."
    else:
        summary = f"No change in spread stands out from noise{beyond}."
    return Check(verdict=result, summary=summary, size=ratio, tests=tests)


def _breusch_pagan(residual: Floats, score: Floats, degree: int) -> Statistic:
    from statsmodels.stats.diagnostic import het_breuschpagan

    if _all_alike(residual**2):
        return statistic(np.nan)
    value, p_value, *_ = het_breuschpagan(residual, powers(score, degree))
    return statistic(value, p_value, degree)


def _has_a_square(score: Floats) -> bool:
    """Whether the square adds to the line. It does not for two values, or when one prediction dwarfs the rest."""
    squares = score**2
    skew, kurtosis = squares @ score / len(score), squares @ squares / len(score)
    return bool(kurtosis - skew**2 - 1 > 1e-12 * kurtosis)


def _all_alike(squares: Floats) -> bool:
    return bool(np.ptp(squares) <= 1e-9 * squares.max())


def _goldfeld_quandt(subject: Subject) -> Statistic:
    """The halves meet between two values, so that ties cannot make the result depend on row order."""
    order = subject.rows.by_prediction
    score, residual = subject.score[order], subject.off_line[order]
    split = int(np.searchsorted(score, score[len(score) // 2 - 1], side="right"))
    if min(split, len(score) - split) < 4 or not (varies(score[:split]) and varies(score[split:])):
        return Statistic(why="too few rows have different predictions")
    # statsmodels' own test has no call that 0.14 and 0.15 both accept without a warning.
    low, high = (regression(residual[half], standardised(score[half]), 1) for half in np.s_[:split, split:])
    ratio, degrees = high.scale / low.scale, (high.df_resid, low.df_resid)
    p_value = 2 * min(fdtr(*degrees, ratio), fdtrc(*degrees, ratio))
    return statistic(ratio, p_value) if 1e-18 < ratio < 1e18 else statistic(np.nan)


def _spearman(predicted: Floats, order: Ints, sizes: Floats) -> Statistic:
    if _all_alike(sizes):
        return statistic(np.nan)
    # Rounded, so that sizes which differ only in their last bits count as ties on every machine.
    sizes = np.round(sizes, 9)
    first, second = ranks(predicted, order), ranks(sizes)
    correlation = float(np.clip(standardised(first) @ standardised(second) / len(sizes), -1, 1))
    t = abs(correlation) * np.sqrt((len(sizes) - 2) / max(1 - correlation**2, 1e-300))
    return statistic(correlation, float(2 * stdtr(len(sizes) - 2, -t)))


def _on_features(rows: Predictions) -> Statistic:
    """Koenker's test from cross-products, a chunk at a time: statsmodels would hold several copies of every feature."""
    squares = (rows.residual if rows.is_sparse_counts and not rows.claim.title else rows.diagnostic_residual) ** 2
    columns = [values for values in rows.numbers.values() if np.isfinite(values).any()]
    if _all_alike(squares) or not columns:
        return statistic(np.nan)
    columns.append(squares / squares.mean())
    means = np.array([np.mean(values, where=~np.isnan(values)) for values in columns])[:, None]
    products, step = np.zeros((len(columns), len(columns))), CHUNK_CELLS // len(columns)
    for start in range(0, len(rows), step):
        chunk = np.array([values[start : start + step] for values in columns]) - means
        chunk[np.isnan(chunk)] = 0
        products += chunk @ chunk.T
    sizes = np.sqrt(np.diag(products))
    sizes = np.where(sizes > 1e-12 * np.abs(means[:, 0]) * np.sqrt(len(rows)), sizes, np.inf)
    correlations = products / np.outer(sizes, sizes)
    solution, _, rank, _ = np.linalg.lstsq(correlations[:-1, :-1], correlations[:-1, -1], rcond=1e-10)
    if not 0 < rank < len(rows) - 2:
        return Statistic(why="it needs more rows than features, and features that vary")
    value = float(len(rows) * solution @ correlations[:-1, -1])
    return statistic(value, float(chdtrc(rank, max(value, 0))), int(rank))


def _fifths(predicted: Floats, residual: Floats) -> tuple[float, float, str, str] | None:
    """The widest fifth's spread over the narrowest's, the p-value of that gap, and where the two lie."""
    fifth = quantile_bins(predicted, 5 if len(predicted) >= 30 else 2, "up")
    rows = np.maximum(np.bincount(fifth), 1)
    squares = (residual - means(fifth, residual)[fifth]) ** 2
    variance = means(fifth, squares)
    noise = means(fifth, (squares - variance[fifth]) ** 2) / rows
    usable = np.flatnonzero(rows >= 4)
    if len(usable) < 2 or not variance[usable].any():
        return None
    wide, narrow = usable[np.argmax(variance[usable])], usable[np.argmin(variance[usable])]
    t = (variance[wide] - variance[narrow]) / np.sqrt(noise[wide] + noise[narrow] + 1e-12 * variance[wide] ** 2)
    p_value = float(2 * stdtr(min(rows[wide], rows[narrow]) - 1, -t)) * len(usable) * (len(usable) - 1) / 2
    ratio = min(np.sqrt(variance[wide] / variance[narrow]), LARGEST_RATIO)
    places = {usable[0]: "the lowest", usable[-1]: "the highest"}
    higher, lower = ("higher", "lower") if wide > narrow else ("lower", "higher")
    widest = places.get(wide, "middling" if narrow in places else higher)
    return float(ratio), p_value, widest, places.get(narrow, "middling" if wide in places else lower)
