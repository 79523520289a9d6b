"""What new rows say of a report's hypotheses."""

from typing import Literal

from pydantic import Field

from regdiag.record.schema import Fact, Number

Outcome = Literal["held", "weaker", "gone", "unknown"]


class Verified(Fact):
    kind: str
    title: str
    promised: Number | None = Field(description="The hypothesis' share of the loss.")
    delivered: Number | None = Field(description="Its share of the new rows' loss, after the corrections above it.")
    low: Number | None = None
    high: Number | None = None
    verdict: Outcome
    why: str


class Verification(Fact):
    rows: int
    rows_dropped: int
    before: Number = Field(description="The leading metric on the new rows.")
    after: Number = Field(description="The same, with every correction applied.")
    hypotheses: tuple[Verified, ...]
