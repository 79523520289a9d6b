"""The leaderboard: every fact in a comparison of several models."""

from typing import Literal

from pydantic import Field

from regdiag.record.schema import Fact, Hypothesis, Metric, Number, Plot


class Standing(Fact):
    name: str
    rank: int
    tied_with_best: bool = Field(description="Whether its gap is within noise, allowing for the number of models.")
    gap: Number = Field(description="Its ranking metric less the best model's.")
    low: Number | None = None
    high: Number | None = None
    wins: Number | None = Field(description="The percentage of series in which it is best. Null without series.")
    passed: bool | None = Field(description="Null without gates.")
    failed_gates: tuple[str, ...]
    missing_predictions: int
    metrics: dict[str, Metric] = Field(description="On the rows that every model predicts.")


class Lead(Fact):
    """The two best models in one level, by the ranking metric."""

    rows: int
    best: str
    value: Number
    second: str
    second_value: Number


class Leaderboard(Fact):
    leaderboard_format: Literal[1] = 1
    name: str
    regdiag: str
    ranked_by: str
    actual: str
    rows: int
    series: int | None
    period: tuple[str, str] | None
    remarks: tuple[str, ...]
    models: tuple[Standing, ...]
    horizon: str | None = Field(description="The segment that holds the steps ahead.")
    leaders: dict[str, dict[str, Lead]]
    hypotheses: tuple[Hypothesis, ...] = Field(description="The best model's leading causes.")
    plots: dict[str, Plot]
    paper: Literal["A4", "Letter"] = "A4"

    @property
    def passed(self) -> bool | None:
        """Whether any model may ship, or None when no criteria are set."""
        return None if self.models[0].passed is None else any(model.passed for model in self.models)
