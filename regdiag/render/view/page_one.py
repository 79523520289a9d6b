"""How much page one has to say, which decides how it is set: it must fill its page and never spill."""

import math

from regdiag.record.schema import Record
from regdiag.render.view import causes, gates, summary
from regdiag.render.view.grid import Grid

# Letters in a full line, and the style classes for up to so many lines of text.
LINE = 112
SETTINGS = {17: "illustrated sparse", 26: "illustrated", 34: "loose", 42: "normal"}


def setting(record: Record) -> str:
    notes = "".join(f"   {key}: {note}" for key, note in summary.notes(record))
    paragraphs = [summary.scope(record) + notes, " ".join(summary.remarks(record))]
    if comparison := record.comparison:
        scorecard = comparison.scorecard.summary if comparison.scorecard else ""
        verdict = f"{comparison.headline} {comparison.basis} {scorecard}"
        paragraphs += ["heading", "and its gap", "change arrows", verdict, *comparison.caveats]
    if not record.hypotheses:
        paragraphs.append(record.searched)
    paragraphs += [causes.headroom(record)] if record.headroom.value is not None else []
    grids = (
        gates.table(record, first_page=True),
        summary.leading_causes(record),
        summary.checks(record, first_page=True),
    )
    lines = sum(math.ceil(len(text) / LINE) for text in paragraphs) + sum(map(_lines, grids))
    lines += bool(record.gates) + 2 * (len(record.model.name + record.model.version) // 38)
    lines += 4 if record.settings.get("paper") == "Letter" else 0
    return next((name for most, name in SETTINGS.items() if lines <= most), "tight")


def _lines(grid: Grid) -> float:
    def height(cell: object, width: int) -> int:
        return math.ceil(len(cell) / (LINE * width / 100)) if isinstance(cell, str) else 1

    widths = [column.width for column in grid.columns]
    return bool(grid.note) + sum(0.35 + max(map(height, row, widths)) for row in grid.rows)
