"""The correction that gives every level of a grouping its own offset."""

from regdiag.analysis.causes.columns import Grouping
from regdiag.analysis.causes.errors import Errors
from regdiag.analysis.causes.numeric import ratio, sums
from regdiag.predictions import Floats


def group_means(grouping: Grouping, errors: Errors) -> Floats:
    """Each row's level's mean residual, less that of all rows."""
    codes = grouping.read(errors.rows)
    means = ratio(sums(codes, errors.weighted), sums(codes, errors.weight))
    return (means - errors.mean(errors.residual))[codes]
