"""The Jinja environments: ours, or ours under a team's own templates."""

import base64
import mimetypes
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from regdiag import words
from regdiag.errors import InputError
from regdiag.render import escaping
from regdiag.render.view import (
    appendix,
    board,
    causes,
    changes,
    details,
    gates,
    history,
    levels,
    page_one,
    summary,
    values,
)

ESCAPES = {"html": escaping.for_html, "md": escaping.for_markdown}
FONTS = {400: "Inter-Regular.otf", 600: "Inter-SemiBold.otf"}


def fill(name: str, templates: Path | None, **context: Any) -> str:
    if templates is not None and not templates.is_dir():
        raise InputError(f"There is no folder {templates}. Correct --templates.")
    try:
        return environment(name.rpartition(".")[2], templates).get_template(name).render(context)
    except (TemplateError, OSError, UnicodeError, RecursionError) as error:
        if templates is None:
            raise
        place = f" {getattr(error, 'name', '')}, line {line}" if (line := getattr(error, "lineno", None)) else ""
        hint = ' Extend "base.html", not "report.html".' if isinstance(error, RecursionError) else ""
        problem = f"{place and ':' + place}: {error}"
        raise InputError(f"The templates in {templates} cannot be used{problem}.{hint}") from None


@lru_cache(maxsize=8)
def environment(kind: str, templates: Path | None) -> Environment:
    ours = PackageLoader("regdiag_templates", ".")
    made = Environment(
        loader=ours if templates is None else ChoiceLoader([FileSystemLoader(templates), ours]),
        autoescape=kind == "html",
        finalize=ESCAPES.get(kind, escaping.for_terminal),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )

    def asset(name: str) -> str:
        """A file from the team's folder as a data URL, since a document may fetch nothing."""
        return data_url(((templates or Path()) / name).read_bytes(), mimetypes.guess_type(name)[0] or "")

    modules = summary, appendix, board, causes, gates, levels, page_one, details, changes, history, values, words
    made.globals.update({module.__name__.rpartition(".")[2]: module for module in modules}, asset=asset)
    made.filters.update(aligned=escaping.aligned, toml=escaping.toml, shorten=words.shorten, safe=Markup)
    return made


def data_url(content: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def stylesheet(medium: str, templates: Path | None) -> Markup:
    """The fonts, the shared styles, and those for "print" or "screen"."""
    fonts = files("regdiag_templates").joinpath("fonts")
    urls = {weight: data_url(fonts.joinpath(name).read_bytes(), "font/otf") for weight, name in FONTS.items()}
    faces = [f'@font-face {{ font-family: Inter; font-weight: {key}; src: url("{url}") }}' for key, url in urls.items()]
    found = environment("html", templates)
    assert found.loader
    sheets = (found.loader.get_source(found, f"styles/{name}.css")[0] for name in ("shared", medium))
    return Markup("\n".join([*faces, *sheets]))
