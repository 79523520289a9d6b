"""A request's settings over the server's. It may add gates, and may change nothing that the server's rest on."""

from collections.abc import Mapping
from typing import Any

from regdiag.baselines import Kind
from regdiag.config import layered
from regdiag.data.resolved import Resolved
from regdiag.errors import InputError
from regdiag.inputs.roles import resolve_columns
from regdiag.inputs.table import Table
from regdiag.settings import OPTIONS, Settings, make_settings, with_missing_predictions
from regdiag.store.archive import previous_version


def settings_for(config: Mapping[str, Any], given: Mapping[str, Any]) -> tuple[Settings, tuple[Kind, ...]]:
    """The settings, and what the name of their baseline may stand for."""
    server, settings = make_settings(config), layered({**config, "gates": None}, given)
    if server.confidential and not settings.confidential:
        raise InputError("This server gives confidential reports only.")
    is_relative = any(gate.is_relative for gate in server.gates)
    for name, option in OPTIONS.items() if server.gates else ():
        is_binding = option.request == "never" or (option.request == "unless filed" and name in config)
        is_changed = getattr(settings, name) != getattr(server, name)
        if is_changed and is_binding and (is_relative or not option.picks_baseline):
            raise InputError(f'This server\'s gates rest on "{name}", so a request cannot change it. Leave it out.')
    # A request's limit on missing predictions must not displace the server's.
    is_displaced = any(gate.metric == "missing_predictions" for gate in settings.gates)
    ours = with_missing_predictions(server.gates, has_baseline=False) if is_displaced else server.gates
    imposed = {"gates": tuple(dict.fromkeys((*ours, *settings.gates)))}
    settings = make_settings(dict(settings) | imposed | (_released_baseline(settings, server) if is_relative else {}))
    is_ours = is_relative or given.get("baseline", server.baseline) == server.baseline
    return settings, ("saved version", "file", "column") if is_ours else ("column", "saved version")


def check_unit(table: Table, settings: Settings, config: Mapping[str, Any]) -> None:
    """Durations are scored in the unit, so a request that chose it would choose the limits."""
    if not config.get("gates") or config.get("unit") or not any(map(table.holds_durations, table.names)):
        return
    if any(map(table.holds_durations, resolve_columns(table, Resolved.of(settings, "", ())).targets)):
        raise InputError("This server's gates state no unit, so they cannot judge durations. Send plain numbers.")


def _released_baseline(settings: Settings, server: Settings) -> dict[str, Any]:
    """Unless the server names another, it is the last version that passed, whatever the request calls itself."""
    imposed = {} if settings.model == server.model else {"allow_no_baseline": False}
    if server.baseline not in (None, "previous"):
        return imposed
    found = previous_version(settings.out, settings.model or "model")
    released = found.record.model.version if found else "previous"
    if settings.baseline not in (None, "previous", released):
        raise InputError(f'This server\'s gates rest on the baseline "{released}", so a request cannot change it.')
    return {**imposed, "baseline": released}
