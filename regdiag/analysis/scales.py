"""Values on a scale that no unit or origin can change."""

import numpy as np

from regdiag.predictions import Floats, Ints, varies


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1, or all 0 if the values do not vary."""
    if not varies(values):
        return np.zeros(len(values))
    centred = values - values.mean()
    centred /= np.abs(centred).max()
    return np.asarray(centred / centred.std())


def ranks(values: Floats, order: Ints | None = None) -> Floats:
    """From 0 to 1. Equal values share a rank. Pass the values' order if it is known already."""
    order = np.argsort(values) if order is None else order
    ordered = values[order]
    edges = np.flatnonzero(np.concatenate([[True], (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1]), [True]]))
    found = np.empty(len(values))
    found[order] = np.repeat((edges[:-1] + edges[1:]) / 2, np.diff(edges))[: len(values)] / max(len(values), 1)
    return found
