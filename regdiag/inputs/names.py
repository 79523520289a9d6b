"""The names that columns usually have, without case or punctuation."""

import re

from regdiag.inputs.table import simplified
from regdiag.settings import Settings

USUAL = {
    "actual": set("ytrue actual actuals target observed y ytest yactual truth groundtruth".split()),
    "predicted": set("ypred predicted prediction predictions pred preds ypredicted forecast yhat fitted".split()),
    "time": set("time timestamp date datetime ds day week month year period step t".split()),
    "cutoff": set(
        """cutoff cutoffdate cutofftime origin origindate forecastorigin forecastdate forecasttime issuedate issuetime
        issued issuedat asof asofdate trainend rundate runtime referencedate referencetime inittime""".split()
    ),
    "horizon": set("horizon h stepsahead leadtime".split()),
}
INTERVAL_END = re.compile(r"(.*?)[-_]?(?<![a-z])(lo|hi)[-_](\d\d(?:\.\d+)?)", re.IGNORECASE)
QUANTILE = re.compile(r"(?:(.*?)[-_ ])??(?:(?:p|q|quantile)[-_ ]?(\d\d?(?:\.\d+)?)|(0\.\d+))", re.IGNORECASE)


def header_score(cells: list[str], settings: Settings) -> tuple[int, int]:
    """How much a row looks like the header: by the columns that we need, then by its number of words."""
    names = {simplified(cell) for cell in cells}
    named = {role: getattr(settings, role) for role in ("actual", "predicted")}
    wanted = [{simplified(name)} if name else USUAL[role] for role, name in named.items()]
    return sum(not names.isdisjoint(usual) for usual in wanted), sum(name[:1].isalpha() for name in names)


def quantile_in_name(name: str) -> tuple[str, float] | None:
    """What is predicted, and at which level: p10, q0.1, 0.1, pred_q90 or ETS-lo-80."""
    if found := INTERVAL_END.fullmatch(name):
        half = float(found[3]) / 200
        return found[1], round(0.5 + (half if found[2].lower() == "hi" else -half), 9)
    if (found := QUANTILE.fullmatch(name)) and (level := float(found[2] or found[3])):
        return found[1] or "", round(level if found[3] or found[2].startswith("0.") else level / 100, 9)
    return None
