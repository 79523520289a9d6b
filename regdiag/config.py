"""regdiag.toml, and how flags are laid over it."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regdiag.errors import InputError
from regdiag.rules import CheckRule
from regdiag.settings import OPTIONS, GateSetting, Settings, make_settings

CONFIG_FILE = Path("regdiag.toml")


def layered(config: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    """The file's settings under those given. A given gate replaces only the file's gates on the same figure."""
    values = {**config, **{name: value for name, value in given.items() if value is not None}}
    settings = make_settings(values)
    filed = make_settings({name: config.get(name) for name in ("gates", "notes")})
    replaced = {_subject(gate) for gate in settings.gates}
    kept = [gate for gate in filed.gates if _subject(gate) not in replaced]
    return make_settings(values | {"gates": (*kept, *settings.gates), "notes": filed.notes | settings.notes})


def read_config(path: Path | None) -> dict[str, Any]:
    """The keys of this file, or of regdiag.toml in the current folder if there is one."""
    if path is None and not CONFIG_FILE.exists():
        return {}
    path = path or CONFIG_FILE
    try:
        # Decimals stay text until their setting is known, so that version 1.10 does not become 1.1.
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=str)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    make_settings(config | dict.fromkeys(("lower", "upper", "coverage")), source=f"{path}: ")
    for name, value in config.items():
        if OPTIONS[name].is_path or (name == "baseline" and (path.parent / str(value)).is_file()):
            is_list = isinstance(value, list)
            config[name] = [str(path.parent / str(one)) for one in value] if is_list else str(path.parent / str(value))
    return config


def _subject(gate: GateSetting) -> tuple[object, ...]:
    rule = gate.parsed
    if isinstance(rule, CheckRule):
        return (rule.check,)
    return rule.metric, rule.comparison[0], rule.factor is None, gate.each
