"""A request's settings over the server's. It may add gates, and may change nothing that the server's rest on."""

from collections.abc import Mapping
from typing import Any

from regdiag.baselines import Kind
from regdiag.config import layered
from regdiag.errors import InputError
from regdiag.inputs.names import USUAL
from regdiag.inputs.table import Table, simplified
from regdiag.settings import Settings, make_settings
from regdiag.store.archive import previous_version

# These cannot move a gate's figure.
FREE = {
    *("model_version", "notes", "segments", "features", "tolerances", "scorecard", "paper", "gates", "confidential"),
    *("encoding", "sep", "sheet", "date_format"),
}
# These choose the rows that count or what a metric means, so the server's default is as binding as its file.
SERVERS_ALONE = {"where", "weight", "split", "ignore", "under_cost", "huber_delta", "window", "allow_no_baseline"}
# These matter only to gates against the baseline.
CHOOSE_THE_BASELINE = {"model", "baseline", "allow_no_baseline"}


def settings_for(config: Mapping[str, Any], given: Mapping[str, Any]) -> tuple[Settings, tuple[Kind, ...]]:
    """The settings, and what the name of their baseline may stand for."""
    server, settings = make_settings(config), layered({**config, "gates": None}, given)
    if server.confidential and not settings.confidential:
        raise InputError("This server gives confidential reports only.")
    is_relative = any(gate.is_relative for gate in server.gates)
    binding = ({*config} | SERVERS_ALONE) - FREE - (set() if is_relative else CHOOSE_THE_BASELINE)
    for name in binding if server.gates else ():
        if getattr(settings, name) != getattr(server, name):
            raise InputError(f'This server\'s gates rest on "{name}", so a request cannot change it. Leave it out.')
    if is_relative:
        settings = _with_the_released_baseline(settings, server)
    # A request's limit on missing predictions must not displace the server's.
    is_displaced = any(gate.metric == "missing_predictions" for gate in settings.gates)
    ours = server.contract(has_baseline=False) if is_displaced else server.gates
    settings = settings.but(gates=tuple(dict.fromkeys((*ours, *settings.gates))))
    is_ours = is_relative or given.get("baseline", server.baseline) == server.baseline
    return settings, ("saved version", "file", "column") if is_ours else ("column", "saved version")


def check_unit(table: Table, config: Mapping[str, Any]) -> None:
    """Durations are scored in the unit, so a request that chose it would choose the limits."""
    if config.get("gates") and not config.get("unit"):
        names = filter(None, (table.find(getattr(table.settings, role) or "") for role in ("actual", "predicted")))
        usual = (name for name in table.names if simplified(name) in USUAL["actual"] | USUAL["predicted"])
        if any(map(table.holds_durations, (*names, *usual))):
            raise InputError("This server's gates state no unit, so they cannot judge durations. Send plain numbers.")


def _with_the_released_baseline(settings: Settings, server: Settings) -> Settings:
    """Unless the server names another, it is the last version that passed, whatever the request calls itself."""
    if settings.model != server.model:
        settings = settings.but(allow_no_baseline=False)
    if server.baseline not in (None, "previous"):
        return settings
    found = previous_version(settings.out, settings.model or "model")
    released = found.record.model.version if found else "previous"
    if settings.baseline not in (None, "previous", released):
        raise InputError(f'This server\'s gates rest on the baseline "{released}", so a request cannot change it.')
    return settings.but(baseline=released)
