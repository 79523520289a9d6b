"""A request's settings over the server's. It may add gates, and may change nothing that the server's rest on."""

from collections.abc import Mapping
from typing import Any

from regdiag.api.baselines import Kind
from regdiag.config import layered
from regdiag.errors import InputError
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
    if given.get("baseline", server.baseline) == server.baseline:
        return settings, ("saved version", "file", "column")
    return settings, ("saved version",) if is_relative else ("column", "saved version")


def _with_the_released_baseline(settings: Settings, server: Settings) -> Settings:
    """Whatever the request calls itself, "previous" is the last version that passed, and it is no first version."""
    if settings.model != server.model:
        settings = settings.but(allow_no_baseline=False)
    if settings.baseline == "previous" and (found := previous_version(settings.out, settings.model or "model", None)):
        return settings.but(baseline=found.record.model.version)
    return settings
