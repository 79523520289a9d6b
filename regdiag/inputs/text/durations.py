"""Durations as pandas, Python and spreadsheets write them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag.inputs.arrow import CellError, Column, matches
from regdiag.inputs.text.cells import sample, without_missing_words

# 0 days 00:12:30, 1:05:00 or P0DT0H12M30S. 12:30 is left out: it could be minutes or hours.
DURATION = (
    r"^(?:-?\d+ days?(?:,? \+?\d+:\d\d:\d\d(?:\.\d+)?)?|-?\d+:\d\d:\d\d(?:\.\d+)?|-?P(?:-?\d+D)?T(?:[\d.]+[HMS])+)$"
)


def looks_like_durations(text: Column) -> bool:
    cells = sample(text)
    return bool(len(cells)) and bool(matches(cells, DURATION).mean() >= 0.9)


def parse_durations(text: Column) -> Column:
    text = without_missing_words(text)
    # pandas reads Python's "-1 day, 23:59:00" as a minute before zero only in its own spelling.
    cells = text.to_pandas().str.replace(", ", " +")
    lengths = pd.to_timedelta(cells, errors="coerce")
    if (unread := ~matches(text, DURATION, null=True) | (lengths.isna() & cells.notna()).to_numpy()).any():
        raise CellError(
            "holds text that is not a duration like the others", int(np.argmax(unread)), "Correct the cell."
        )
    return pa.array(lengths)
