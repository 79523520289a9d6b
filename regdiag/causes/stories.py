"""From a finding's numbers to the words of its hypothesis, which `templates/stories.toml` holds."""

import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined, Template, pass_context

from regdiag import words
from regdiag.causes import thresholds
from regdiag.causes.finding import Finding, Price
from regdiag.causes.places import condition_in_words
from regdiag.causes.residual_state import Errors, sample_rows
from regdiag.data.rows import Predictions
from regdiag.families import Poisson
from regdiag.losses import Pinball
from regdiag.record.schema import SYMPTOMS, Hypothesis, Plot

# In this order, so that each can use those before it.
PARTS = ("where", "title", "evidence", "doing", "gain", "verify", "fix", "caption")
LIMITS = {
    "period": "within this period. A fix fitted to other stretches of time fails, so do not expect the gain after it.",
    "series": "in these series. A fix fitted to other series fails, so do not expect the gain in new ones or later.",
    None: "here, but only together with a fix above that does not carry over to other rows.",
}
CLUE = " In those rows alone the residual also follows {}, as if the model did not receive it there."


@dataclass(frozen=True)
class Scene:
    """The errors among which a finding was made, which give its numbers their unit and their digits."""

    rows: Predictions
    score: float
    typical_error: float
    deviation: float
    # Whether other causes were taken out first.
    is_adjusted: bool

    @staticmethod
    def of(errors: Errors, sample: Predictions, *, is_adjusted: bool = False) -> "Scene":
        return Scene(errors.rows, errors.score(), errors.rms, float(sample.actual.std()), is_adjusted)

    def amount(self, value: float) -> str:
        return words.amount(value, self.rows.unit)

    def scored(self, value: float) -> str:
        """A value of the loss's metric."""
        return words.amount(value, self.rows.unit if self.rows.loss.has_unit else None)

    def offset(self, mean: float) -> str:
        """What a mean working residual says of the predictions."""
        working, side = self.rows.claim.working, words.direction(mean)
        if abs(mean) < min(thresholds.NEGLIGIBLE_OFFSET * self.typical_error, working.noticeable / 5 or np.inf):
            return "about right"
        if isinstance(working, Pinball):
            return f"{side} ({words.percent(working.level - mean / working.sparsity)} of actuals lie below)"
        if working.link == "identity":
            return f"{self.amount(abs(mean))} {side}"
        what, factor = ("actuals", max(1 + mean, 0)) if working.link == "log" else ("odds", np.exp(min(mean, 20)))
        # Only the Poisson weights the rows as a ratio of totals does.
        return f"{side} ({what} {'' if isinstance(working, Poisson) else 'typically '}{factor:,.2f} times the expected)"

    def times(self, factor: float) -> str:
        """What a ratio of actuals to predictions says of the predictions."""
        return (
            f"{words.percent(abs(1 / factor - 1))} {words.direction(factor - 1)}" if factor > 0.01 else "far too high"
        )

    def value(self, value: float) -> str:
        """An actual or a prediction, with the digits that tell it from its neighbours."""
        return words.with_unit(words.to_scale(value, self.deviation), self.rows.unit)

    def in_full(self, value: float, digits: int = 15) -> str:
        """A value that rows share, with every digit that a search of the table needs."""
        return words.with_unit(words.plain(value, digits), self.rows.unit)

    def counted(self, rows: int) -> str:
        return f"{words.count(int(rows), 'row')} ({words.percent(rows / len(self.rows))})"


def told(finding: Finding, scene: Scene, withheld: Collection[str]) -> tuple[Hypothesis, Plot]:
    kind, _, variant = finding.story.partition(".")
    story, price = _stories()[kind] | (_stories()[kind][variant] if variant else {}), finding.price
    known = {
        **vars(finding),
        "factor": None,
        **finding.facts,
        "scene": scene,
        "score": scene.score,
        "is_adjusted": scene.is_adjusted,
    }
    known |= {"metric": scene.rows.loss.label, "loss": scene.rows.loss.name, "column": next(iter(finding.columns), "")}
    known |= {"claim": scene.rows.claim, "is_input": known["column"] in scene.rows.claim.features}
    known |= {"place": condition_in_words(finding.conditions[0])} if finding.conditions and "place" not in known else {}
    for name, text in (*story.get("let", {}).items(), *((part, story.get(part, "")) for part in PARTS)):
        known[name] = _template(text).render(known) if "{" in text else text
    known["evidence"] = (
        words.sentence(known["evidence"]) if known["evidence"].startswith(known["metric"]) else known["evidence"]
    )
    if scene.is_adjusted:  # Otherwise they would seem to contradict the report's tables, which show the raw residuals.
        known["evidence"] = f"With the other causes allowed for: {known['evidence']}"
        known["verify"] = f"Correct for the other causes first. {known['verify']}"
    known |= {"kind": finding.kind or kind, "symptoms": [SYMPTOMS[sign] for sign in finding.signs]}
    known |= {
        "share": price and price.share,
        "rmse_after": price and price.after,
        "only_within": price and price.only_within,
    }
    known |= {"share": None, "rmse_after": None} if price and price.within_share is not None else {}
    known["gain"] = "" if finding.facts.get("hides_price") else known["gain"] or _gain(price, known["doing"], scene)
    known["correction"] = finding.correction and finding.correction.saved(withheld, scene.rows)
    hypothesis = Hypothesis(**{name: known[name] for name in Hypothesis.model_fields})
    return hypothesis, finding.plot.model_copy(update={"caption": known["caption"]})


def _gain(price: Price | None, doing: str, scene: Scene) -> str:
    if price is None:
        return ""
    loss, before, after = scene.rows.loss, scene.scored(price.before), scene.scored(price.after or 0)
    share, doing = f"{words.percent(price.share)} of the {loss.name}", doing or "Correcting it"
    if price.within_share is not None:
        return (
            f"{doing} would remove {words.percent(price.within_share)} of the {loss.name} {LIMITS[price.only_within]}"
        )
    if price.rows is None:
        caution = " That holds within this period, and should not be expected after it." if price.only_within else ""
        doing = f"After the fixes above, {doing[0].lower()}{doing[1:]}" if price.follows_other_fixes else doing
        return f"{doing} would remove {share} and cut {loss.label} from {before} to {after}." + caution
    subject, them = ("That row holds", "it") if price.rows == 1 else (f"Those {price.rows:,} rows hold", "them")
    if price.after is None:
        return f"{subject} {share}. What a fix would gain cannot be told from this table."
    return f"{subject} {share}. Without {them} {loss.label} is {after}, not {before}."


def describe_search(rows: Predictions, *, finished: bool) -> str:
    if not finished:
        return "The search stopped at a broken pipeline: other causes cannot be judged until that is fixed."
    features = len({*rows.numbers, *rows.categories})
    covered = ["broken pipelines", "outliers", "bias", "miscalibration", "uneven spread"]
    pairs = " (alone, and up to three together)" if features > 1 else ""
    covered += [f"patterns in {words.count(features, 'column')}{pairs}"] if features else []
    covered += ["slices of up to four conditions"] if features else []
    covered += [f"changes over {rows.time.name}"] if rows.time else []
    covered += ["a shift from the training range"] if rows.training else []
    missed = [] if features else ["features and segments, as the table has none"]
    missed += [] if rows.time else ["causes in time, as there is no time column"]
    text = f"Searched for {words.listing(covered, most=len(covered))}."
    if len(rows) > (sampled := sample_rows(rows)):
        text += f" Causes were sought and fitted in a fixed sample of {sampled:,} rows, and confirmed and"
        text += f" priced on all {len(rows):,}."
    return f"{text} Not searched: {'; '.join(missed)}." if missed else text


@cache
def _stories() -> dict[str, Any]:
    return tomllib.loads(files("regdiag_templates").joinpath("stories.toml").read_text(encoding="utf-8"))


@cache
def _template(text: str) -> Template:
    def in_scene(method: Callable[..., str]) -> Callable[..., str]:
        return pass_context(lambda context, *values: method(context["scene"], *values))

    environment = Environment(undefined=StrictUndefined)  # Plain text, which each format escapes in its own way.
    plain = "number plain percent count direction shorten to_scale among listing".split()
    environment.filters |= {name: getattr(words, name) for name in plain}
    environment.filters |= {
        name: in_scene(getattr(Scene, name)) for name in ("amount", "scored", "offset", "times", "value", "in_full")
    }
    environment.filters.update(rows=in_scene(Scene.counted), clue=lambda name: CLUE.format(name) if name else "")
    environment.filters["may_be_used"] = "First ask whether {} is known at prediction time and may be used.".format
    return environment.from_string(text)
