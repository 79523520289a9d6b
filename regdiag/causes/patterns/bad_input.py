"""A number that the residual follows in one place only: the mark of an input that goes bad there."""

from dataclasses import replace

from regdiag.causes import thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.patterns.curves import Curve, best_curve, binned_gains
from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import beats_chance


def bad_input(sample: Sample, place: Shape, besides: str) -> Curve | None:
    """The place's offset, and its curve along the number other than `besides` that explains its errors alone."""
    there, elsewhere = (replace(sample, weight=sample.weight * part) for part in (place.values, 1 - place.values))
    numbers, is_worse = sample.columns.numbers, there.rms**2 >= thresholds.BAD_INPUT_RATIO * elsewhere.rms**2
    is_sized = (
        min(there.size, elsewhere.size) >= thresholds.BAD_INPUT_ROWS
        and there.size <= thresholds.LARGEST_PLACE * sample.size
    )
    if not (numbers and is_worse and is_sized):
        return None
    gains = binned_gains(there.centred) * [score.name != besides for score in numbers]
    if gains.max() < thresholds.LEAST_SHARE * sample.total:
        return None
    curve = best_curve(numbers[int(gains.argmax())], there)
    bend, offset = there.centre(curve.shape), there.mean(sample.residual)
    here, away = there.fit(bend.values)[0], elsewhere.fit(elsewhere.centre(curve.shape).values)[0]
    if abs(away) >= thresholds.SHARED_EFFECT * abs(here):
        return None
    level, tries = sample.minus(offset * place.values), thresholds.SHAPES_TRIED * len(numbers)
    is_real = beats_chance(bend.values * place.values, level, curve.parameters, tries)
    return Curve(curve.score, (bend * here + offset) * place, curve.parameters + 1) if is_real else None
