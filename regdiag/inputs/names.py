"""The names that columns usually have, without case or punctuation."""

from regdiag.inputs.table import simplified
from regdiag.settings import Settings

USUAL = {
    "actual": set("ytrue actual actuals target observed y ytest yactual truth groundtruth".split()),
    "predicted": set("ypred predicted prediction predictions pred preds ypredicted forecast yhat fitted".split()),
    "time": set("time timestamp date datetime ds day week month year period step t".split()),
}


def header_score(cells: list[str], settings: Settings) -> tuple[int, int]:
    """How much a row looks like the header: by the columns that we need, then by its number of words."""
    names = {simplified(cell) for cell in cells}
    named = {role: getattr(settings, role) for role in ("actual", "predicted")}
    wanted = [{simplified(name)} if name else USUAL[role] for role, name in named.items()]
    return sum(not names.isdisjoint(usual) for usual in wanted), sum(name[:1].isalpha() for name in names)
