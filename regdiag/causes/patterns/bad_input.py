"""A number that the residual follows in one place only: the mark of an input that goes bad there."""

from dataclasses import dataclass, replace

from regdiag.causes.columns import Reader
from regdiag.causes.patterns.curves import Curve, best_curve, binned_gains
from regdiag.causes.places import MOST_ROWS, SHARED
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, beats_chance, scaled_to_fit
from regdiag.stats.numeric import Floats, fraction

# A place is worth this search when its mean squared error is this many times that of the other rows.
LEAST_RATIO = 1.25
FEWEST_ROWS = 30


@dataclass(frozen=True)
class BadInput:
    inside: Reader
    curve: Curve

    @property
    def name(self) -> str:
        return self.curve.score.name

    @property
    def parameters(self) -> int:
        return self.curve.parameters + 1

    @property
    def clue(self) -> str:
        return f"In those rows alone the residual also follows {self.name}, as if the model did not receive it there."

    def shape(self, errors: Errors) -> Floats:
        """The place's offset and its curve, and nothing elsewhere."""
        inside = self.inside(errors.rows)
        there = replace(errors, weight=errors.weight * inside)
        bend = self.curve(errors.rows)
        bend = scaled_to_fit(bend - there.mean(bend), there)[0]
        return (bend + there.mean(errors.residual)) * inside


def bad_input(sample: Sample, inside: Reader, besides: str) -> BadInput | None:
    """The number, other than `besides`, that explains the errors in a place and not those outside it."""
    member = inside(sample.rows)
    there, elsewhere = (replace(sample, weight=sample.weight * part) for part in (member, 1 - member))
    numbers = sample.columns.numbers
    if not numbers or min(there.size, elsewhere.size) < FEWEST_ROWS or there.rmse**2 < LEAST_RATIO * elsewhere.rmse**2:
        return None
    if there.size > MOST_ROWS * sample.size:
        return None
    gains = binned_gains(there.centred) * [score.name != besides for score in numbers]
    if gains.max() < LEAST_SHARE * sample.total:
        return None
    curve = best_curve(numbers[int(gains.argmax())], there)
    values = curve(sample.rows)
    bend, outside = values - there.mean(values), values - elsewhere.mean(values)
    here, away = (
        fraction(float(part.weighted @ shape), float(part.weight @ shape**2))
        for part, shape in ((there, bend), (elsewhere, outside))
    )
    if abs(away) >= SHARED * abs(here):
        return None
    level = sample.minus(there.mean(sample.residual) * member)
    return BadInput(inside, curve) if beats_chance(bend * member, level, curve.parameters, 3 * len(numbers)) else None
