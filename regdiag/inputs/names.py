"""The names that columns usually have, without case or punctuation."""

from regdiag.inputs.table import simplified
from regdiag.settings import Settings

USUAL = {
    "actual": {
        "ytrue",
        "actual",
        "actuals",
        "target",
        "observed",
        "y",
        "ytest",
        "yactual",
        "truth",
        "groundtruth",
    },
    "predicted": {
        *("ypred", "predicted", "prediction", "predictions", "pred", "preds", "ypredicted"),
        *("forecast", "yhat", "fitted"),
    },
    "time": {"time", "timestamp", "date", "datetime", "ds", "day", "week", "month", "year", "period", "step", "t"},
}


def header_score(cells: list[str], settings: Settings) -> tuple[int, int]:
    """How much a row looks like the header: by the columns that we need, then by its number of words."""
    names = {simplified(cell) for cell in cells}
    wanted = [
        {simplified(given)} if (given := getattr(settings, role)) else USUAL[role] for role in ("actual", "predicted")
    ]
    return sum(not names.isdisjoint(usual) for usual in wanted), sum(name[:1].isalpha() for name in names)
