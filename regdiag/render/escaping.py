"""Keeping the user's text as text in each format."""

import json
import re
import unicodedata

from markupsafe import Markup

from regdiag.render.view.grid import Bar, Cell, Grid, Mark
from regdiag.words import visible

# Only what could start Markdown where it stands, so that y_true and "mae <= 3" stay readable in a diff.
MARKDOWN = re.compile(
    r"[\\`|\[\]~$]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?=[a-zA-Z/!?]|\S*@)|&(?=#?\w+;)|^[#>]|(?<= )#(?=#*$)"
    r"|^[-+=](?=[-+= ]|$)|(?:(?<=^\d)|(?<=^\d\d)|(?<=^\d{3})|(?<=^\d{4}))[.)](?= )"
)
# GitHub notifies the user in @name even when the sign is escaped. A space of no width after it prevents that.
MENTION = re.compile(r"(?<![a-zA-Z0-9])@(?=[a-zA-Z0-9])")


def for_html(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def for_terminal(value: object) -> object:
    return value if isinstance(value, Markup) else visible(_text(value))


def for_markdown(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return MENTION.sub("@&#8203;", MARKDOWN.sub(r"\\\g<0>", visible(_text(value))))


def toml(value: object) -> Markup:
    """JSON's strings, numbers and lists are TOML's too, but for the delete character."""
    return Markup(json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f"))


def aligned(grid: Grid, *, headed: bool = True) -> Markup:
    """A table in columns, for a terminal."""
    titles: list[list[Cell]] = [[column.title for column in grid.columns]] if headed else []
    lines = [[visible(_text(cell)) for cell in row] for row in (*titles, *grid.rows)]
    widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]

    def padded(text: str, position: int) -> str:
        gap = " " * (widths[position] - _width(text))
        return gap + text if grid.columns[position].style == "n" else text + gap

    return Markup("\n".join("  " + "  ".join(map(padded, line, range(len(line)))).rstrip() for line in lines))


def _text(value: object) -> str:
    return value[0] if isinstance(value, Mark | Bar) else str(value)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
