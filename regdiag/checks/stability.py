"""Does the model stay as good as it was at the start?"""

import numpy as np

from regdiag import words
from regdiag.checks.subject import Subject, not_run
from regdiag.metrics.windows import relative_loss, separate_windows
from regdiag.privacy.disclosure import shown_time
from regdiag.record.schema import Check
from regdiag.stats.groups import sums
from regdiag.stats.numeric import standardised, varies

# A run of this many windows must lie below the first ones, by this much R² and two standard errors.
RUN, DROP = 3, 0.03
FEWEST_ROWS_A_WINDOW = 5


def stability(subject: Subject) -> Check:
    rows = subject.rows.dated
    if rows.time is None:
        return not_run("there is no time column")
    if subject.why_untestable or not varies(rows.actual):
        return not_run(subject.why_untestable or "the actuals do not vary")
    window, losses = separate_windows(rows.time, subject.settings.window), relative_loss(rows)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    total = sums(window, weight)
    mean = sums(window, weight * losses) / total
    deviation = losses - mean[window]
    variance = sums(window, (weight * deviation) ** 2) / total**2
    usable = np.flatnonzero(np.bincount(window) >= FEWEST_ROWS_A_WINDOW)
    if len(usable) < 2 * RUN:
        return not_run(f"it needs {2 * RUN} windows of {FEWEST_ROWS_A_WINDOW} rows or more")
    # Errors that linger make a window's mean noisier than its rows suggest.
    ordered = standardised(deviation if rows.series is None else deviation[rows.by_series])
    memory = float(np.clip(ordered[1:] @ ordered[:-1] / len(rows), 0, 0.9))
    r2, variance = 1 - mean[usable], variance[usable] * (1 + memory) / (1 - memory)
    start = float(r2[:RUN].mean())
    drops = start - r2[RUN:]
    low = (drops > DROP) & (drops > 2 * np.sqrt(variance[RUN:] + variance[:RUN].sum() / RUN**2))
    runs = np.flatnonzero(np.convolve(low, np.ones(RUN), "valid") == RUN)
    end = float(r2[-RUN:].mean())
    # A steady slide, or a collapse in the last window, shows in the last three together before it does in each.
    has_fallen = start - end > max(DROP, 3 * np.sqrt(variance[:RUN].sum() + variance[-RUN:].sum()) / RUN)
    levels = f"R² is {words.r_squared(start)} early on and {words.r_squared(end)} at the end"
    if len(runs):
        first = int(np.searchsorted(window, usable[RUN + runs[0]]))
        when = f"from {shown_time(rows, first)}"
        drop = float(drops[runs[0] : runs[0] + RUN].mean())
        summary = f"R² falls from {words.r_squared(start)} at the start to {words.r_squared(start - drop)} {when}."
        return Check(verdict="fail", summary=summary, size=drop)
    if has_fallen or low[-2:].all():
        return Check(verdict="warn", summary=f"{levels}, a fall beyond noise.", size=start - end)
    summary = f"{levels}: {'a fall that may be noise' if start - end > DROP else 'no lasting fall'}."
    return Check(verdict="pass", summary=summary, size=max(start - end, 0))
