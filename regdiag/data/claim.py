"""What a forecast claims to be, and so what it is judged by."""

from dataclasses import dataclass

from regdiag.families import Family
from regdiag.losses import SQUARED_ERROR, Loss, Pinball


@dataclass(frozen=True)
class Claim:
    # What leads the report, and what every share is a share of.
    loss: Loss = SQUARED_ERROR
    # What verdicts and causes are found on.
    working: Loss = SQUARED_ERROR
    family: Family | None = None
    # Where none was claimed, the family whose spread such actuals must have.
    recognised: Family | None = None
    # Whether the family can give these actuals a probability. Counts must be whole for that.
    has_distribution: bool = False
    # Rows whose prediction the family rules out.
    impossible: int = 0
    # The levels of all the quantiles given, and the percentage that each central interval should hold.
    levels: tuple[float, ...] = ()
    coverages: tuple[float, ...] = ()
    # The cost of predicting too low, relative to too high.
    under_cost: float = 1.0
    # What a fitted model is known to do already, so that no advice repeats it.
    has_transformed_target: bool = False
    shrinks_groups: bool = False
    features: frozenset[str] = frozenset()

    @property
    def quantile(self) -> Pinball | None:
        return self.loss if isinstance(self.loss, Pinball) else None

    @property
    def title(self) -> str | None:
        if self.quantile:
            return "quantiles" if self.levels[1:] else f"the {100 * self.quantile.level:g}% quantile"
        return f"a {self.family.title} mean" if self.family else None

    @property
    def shape(self) -> Family | None:
        return self.family or self.recognised

    @property
    def is_plain(self) -> bool:
        """Whether the errors are simply expected to be even."""
        return self.working == SQUARED_ERROR
