"""Refusing a rule that names no metric or check, before any table is read."""

from collections.abc import Collection, Sequence

from regdiag.checks import CHECKS
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError, did_you_mean
from regdiag.metrics.catalog import definitions, required_tolerances
from regdiag.plugins import Plugin
from regdiag.rules import CheckRule
from regdiag.settings import Settings, flag


def check_names(settings: Settings, plugins: Sequence[Plugin]) -> None:
    known = definitions(Resolved.of(settings, "", tuple(plugins)), required_tolerances(settings))
    for gate in settings.gates:
        if isinstance(rule := gate.parsed, CheckRule):
            _require("gates", "check", rule.check, CHECKS)
            continue
        _require("gates", "metric", rule.metric, known)
        metric, opening = known[rule.metric], f'gates (--gate): In "{gate.rule}", {rule.metric} is'
        if rule.has_percent_sign and metric.scale != "percent" and metric.unit != "%":
            raise InputError(f"{opening} not a percentage. Leave out the % sign.")
        is_fraction = rule.factor is None and not rule.has_percent_sign and 0 < rule.offset < 1
        if is_fraction and metric.scale == "percent" and metric.better in ("higher", "ideal"):
            raise InputError(f"{opening} a percentage. Write {100 * rule.offset:g}, or {rule.offset:g}%.")
    for key in settings.scorecard:
        _require("scorecard", "metric", key, known)


def _require(setting: str, what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f'{setting} ({flag(setting)}): There is no {what} "{name}".{did_you_mean(name, known)}')
