"""What the figures themselves say that a reader must know before trusting them."""

from collections.abc import Iterator

import numpy as np

from regdiag import words
from regdiag.analysis.scores import Scores
from regdiag.predictions import varies

# With fewer rows, a passed check says little.
FEW_ROWS = 30


def cautions(scores: Scores) -> Iterator[str]:
    rows = scores.dataset.rows
    if len(rows) < FEW_ROWS:
        yield f"With {words.count(len(rows), 'row')}, only gross faults can show."
    if len(rows) >= 8 and varies(rows.predicted) and not rows.confidential:
        squares = (rows.predicted - rows.predicted.mean()) ** 2
        if (share := float(squares.max() / squares.sum())) > 0.5:
            row = words.shorten(rows.name(int(np.argmax(squares))), 40)
            yield (
                f"One row ({row}) holds {words.percent(share)} of the variation in the predictions, so R² rests on it."
            )
    naive = scores.measures.metrics["relative_mae"]
    if naive.value and (naive.low or 0) > 1 and not rows.is_sparse_counts:
        yield f"MAE is {words.number(naive.value)} times that of simply repeating the last known actual."
    if unlisted := len(rows.segments) - len(scores.tables):
        yield f"{words.count(unlisted, 'more column')} with an evener error could be segments; name any with --segment."
