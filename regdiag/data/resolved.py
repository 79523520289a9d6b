"""What the table and the baseline settled, apart from what was asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from regdiag.data.claim import Claim
from regdiag.plugins import Plugin
from regdiag.settings import COLUMN_ROLES, OPTIONS, GateSetting, Settings


@dataclass(frozen=True)
class Resolved:
    """Columns are spelled as in the table. One that is still to be found is None, and one known to be absent is ""."""

    asked: Settings
    model: str
    actual: str
    predicted: str
    time: str | None
    horizon: str | None
    cutoff: str | None
    split: str | None
    id: str | None
    weight: str | None
    exposure: str | None
    quantile: float | None
    quantile_columns: Mapping[float, str] | None
    coverage: float | None
    lower: str | None
    upper: str | None
    entity: tuple[str, ...]
    segments: tuple[str, ...] | None
    features: tuple[str, ...] | None
    ignore: tuple[str, ...]
    where: Mapping[str, tuple[str, ...]]
    gates: tuple[GateSetting, ...]
    unit: str | None
    tolerances: tuple[str, ...]
    huber_delta: float | None
    baseline: str | None
    plugins: tuple[Plugin, ...]
    # Further columns of predictions for the same rows.
    rivals: tuple[str, ...] = ()
    # The columns of their quantiles, on a leaderboard.
    rival_quantiles: tuple[str, ...] = ()
    # With a training table, a digest of the scales that it gives the series.
    history: str | None = None
    # In a backtest, the shortest time between two steps.
    step: float | None = None
    # That of the forecast being scored.
    claim: Claim = field(default_factory=Claim)

    @classmethod
    def of(cls, asked: Settings, model: str, plugins: tuple[Plugin, ...]) -> Self:
        """Before any table is seen."""
        given: dict[str, Any] = {name: getattr(asked, name) for name in cls._settings()} | {"plugins": plugins}
        given |= {"model": asked.model or model, "actual": asked.actual or "", "predicted": asked.predicted or ""}
        return cls(asked, **given)

    @classmethod
    def _settings(cls) -> list[str]:
        return [part.name for part in fields(cls) if part.name in OPTIONS]

    @property
    def forecasts(self) -> tuple[str, ...]:
        return self.predicted, *self.rivals

    @property
    def targets(self) -> list[str]:
        """The columns on the target's scale, starting with the actual and the prediction."""
        names = self.actual, *self.forecasts, self.lower, self.upper, *(self.quantile_columns or {}).values()
        return list(dict.fromkeys(filter(None, (*names, *self.rival_quantiles))))

    @property
    def named_segments(self) -> list[str]:
        """Those listed, and those that a gate must hold in."""
        return [*(self.segments or ()), *(gate.each for gate in self.gates if gate.each)]

    def recorded(self) -> dict[str, Any]:
        """The settings as the record holds them."""
        found = {name: getattr(self, name) for name in self._settings()}
        found |= {role: found[role] or None for role in COLUMN_ROLES}
        found["plugins"] = tuple(plugin.key for plugin in self.plugins)
        found |= {name: (path := getattr(self.asked, name)) and Path(path.name) for name in ("train", "actuals")}
        recorded = {name for name, option in OPTIONS.items() if option.is_recorded}
        return self.asked.model_copy(update=found).model_dump(mode="json", include=recorded)
