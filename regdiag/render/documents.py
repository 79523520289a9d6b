"""Each document of a report. The drawing libraries load only for the formats that need them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from markupsafe import Markup, escape

from regdiag.record import json_text
from regdiag.record.leaderboard import Leaderboard
from regdiag.record.schema import Comparison, Plot, Record, hypothesis_plot
from regdiag.record.verification import Verification
from regdiag.render import pdf
from regdiag.render.environment import data_url, environment, fill, stylesheet
from regdiag.settings import FORMATS

# In millimetres, as printed.
HALF, THIRD, WIDE = (86.0, 48.0), (56.0, 58.0), (176.0, 46.0)
SIZES = dict.fromkeys(("comparison", "by_level", "double_lift", "forecast"), WIDE)
SIZES |= dict.fromkeys("actual_predicted tolerance heat_map by_tenth lorenz counts reliability".split(), THIRD)
BESIDE_TEXT = (72.0, 46.0)
GITHUB_COMMENT = 65_000


def render(
    record: Record | Leaderboard, formats: Iterable[str], templates: Path | None
) -> tuple[dict[str, bytes], list[str]]:
    """The documents by format, and anything that the user should be told about them."""
    made, notices = {}, list[str]()
    for name in formats:
        if name == "pdf":
            page = _page(record, templates, "print")
            attached = json_text.as_text(record).encode()
            made[name], notices = pdf.print_pdf(page, stylesheet("print", templates), attached)
        elif name == "json":
            made[name] = json_text.as_text(record).encode()
        else:
            made[name] = (html if name == "html" else markdown)(record, templates).encode()
    return made, notices


def get_ready(formats: Iterable[str], templates: Path | None) -> None:
    """Load what printing needs before there is a record to print."""
    figures({})
    if "pdf" in formats:
        # The first page that is printed also loads the fonts and the code that embeds them.
        pdf.print_pdf("<p>Ready <b>now</b>", stylesheet("print", templates), b"")
    if templates is None:
        pages = environment("html", None)
        for name in set(pages.list_templates(extensions=["html"])) - {"history.html", "leaderboard.html"}:
            pages.get_template(name)


def figures(plots: Mapping[str, Plot], *, is_wide: bool = False) -> dict[str, Markup]:
    """Each plot as a data URL. Inlined SVGs would clash on their ids."""
    from regdiag.render.figures import svg

    sizes = {
        name: BESIDE_TEXT if name.startswith("hypothesis") else SIZES.get(name, WIDE if is_wide else HALF)
        for name in plots
    }
    return {name: data_url(svg(plot, sizes[name]), "image/svg+xml") for name, plot in plots.items()}


def html(record: Record | Leaderboard, templates: Path | None) -> str:
    return _page(record, templates, "screen")


def _page(record: Record | Leaderboard, templates: Path | None, medium: str) -> str:
    is_board = isinstance(record, Leaderboard)
    drawn = {
        "plots": record.plots,
        "figures": figures(record.plots, is_wide=is_board),
        "hypothesis_plot": hypothesis_plot,
    }
    styles = stylesheet(medium, templates) if medium == "screen" else None
    if isinstance(record, Leaderboard):
        return fill("leaderboard.html", templates, ranking=record, styles=styles, **drawn)
    paper = "Letter" if record.settings.get("paper") == "Letter" else "A4"
    return fill("report.html", templates, record=record, styles=styles, paper=paper, **drawn)


def markdown(record: Record | Leaderboard, templates: Path | None) -> str:
    """With as many levels as fit a GitHub comment."""
    if isinstance(record, Leaderboard):
        return fill("leaderboard.md", templates, ranking=record)
    room = GITHUB_COMMENT - 200
    for most_levels in (60, 20, 6, 2):
        text = fill("report.md", templates, record=record, most_levels=most_levels)
        if len(text.encode("utf-16-le")) // 2 <= room:
            return text
    kept = text.encode("utf-16-le")[: 2 * room].decode("utf-16-le", errors="ignore").rpartition("\n")[0]
    return f"{kept}\n\nThe rest does not fit a comment, and is in the other formats.\n"


def summary(record: Record | Leaderboard) -> str:
    if isinstance(record, Leaderboard):
        return fill("leaderboard.txt", None, ranking=record)
    return fill("summary.txt", None, record=record)


def failures(record: Record) -> str:
    return fill("failures.txt", None, record=record)


def difference(new: Record, comparison: Comparison, kind: str) -> str:
    return fill(f"diff.{kind}", None, record=new, comparison=comparison)


def verdicts(record: Record, verification: Verification, kind: str) -> str:
    return fill(f"verify.{kind}", None, record=record, verification=verification)


def notebook_frame(record: Record | Leaderboard, templates: Path | None) -> str:
    """In a frame of its own, so that its styles cannot reach the notebook."""
    style, page = "width: 100%; height: 80vh; min-height: 600px; border: 0", escape(html(record, templates))
    return f'<iframe sandbox title="regdiag report" style="{style}" srcdoc="{page}"></iframe>'


def history_text(records: list[Record]) -> str:
    return fill("history.txt", None, records=records)


def history_page(records: list[Record], plots: Mapping[str, Plot], present: set[str]) -> str:
    context = {"records": records, "plots": plots, "figures": figures(plots), "present": present, "formats": FORMATS}
    return fill("history.html", None, styles=stylesheet("screen", None), **context)
