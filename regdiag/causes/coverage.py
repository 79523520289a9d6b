"""What the search covered, in words."""

from regdiag import words
from regdiag.causes.residual_state import SAMPLE_ROWS
from regdiag.data.rows import Predictions


def describe_search(rows: Predictions, *, finished: bool) -> str:
    if not finished:
        return "The search stopped at a broken pipeline: other causes cannot be judged until that is fixed."
    features = len({*rows.numbers, *rows.categories})
    covered = ["broken pipelines", "outliers", "bias", "miscalibration", "uneven spread"]
    missed = []
    if features:
        covered.append(
            f"patterns in {words.count(features, 'column')}" + (" (alone and in pairs)" if features > 1 else "")
        )
    else:
        missed.append("features and segments, as the table has none")
    if rows.time is not None:
        covered.append(f"changes over {rows.time.name}")
    else:
        missed.append("causes in time, as there is no time column")
    if rows.training is not None:
        covered.append("a shift from the training range")
    sentences = [f"Searched for {words.listing(covered, most=len(covered))}."]
    if len(rows) > SAMPLE_ROWS:
        sentences.append(
            f"The search used a fixed sample of {words.count(SAMPLE_ROWS, 'row')}, "
            f"and each cause was confirmed and priced on all {len(rows):,}."
        )
    if missed:
        sentences.append(f"Not searched: {'; '.join(missed)}.")
    return " ".join(sentences)
