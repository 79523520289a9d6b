"""The correction that gives every level of a grouping its own offset."""

from regdiag.causes.columns import Grouping
from regdiag.causes.residual_state import Errors
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, ratio


def group_means(grouping: Grouping, errors: Errors) -> Floats:
    """Each row's level's mean residual, less that of all rows."""
    codes = grouping.read(errors.rows)
    means = ratio(sums(codes, errors.weighted), sums(codes, errors.weight))
    return (means - errors.mean(errors.residual))[codes]
