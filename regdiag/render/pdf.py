"""Printing HTML as a PDF/A-3 that carries the record, with the same bytes every time."""

import io
import logging
import sys
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

from regdiag import words
from regdiag.errors import InputError
from regdiag.record.schema import ATTACHMENT

FIXED_TIME = datetime(2000, 1, 1, tzinfo=UTC)
INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango  # in MSYS2",
    "linux": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
}
FONT_FOR = dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH"), "Noto Sans CJK")
FONT_FOR |= {one.upper(): f"Noto Sans {one}" for one in ("Arabic", "Hebrew", "Thai", "Devanagari", "Bengali", "Tamil")}
# Pango's font map is shared between documents, and is not thread-safe.
_LOCK = threading.Lock()


def print_pdf(html: str, css: str, record_json: bytes) -> tuple[bytes, list[str]]:
    """The PDF, and a notice if some characters have no font."""
    with _LOCK, _missing_characters() as missing:
        weasyprint = load_weasyprint()
        styles, fonts = parsed(css)
        attachment = weasyprint.Attachment(
            file_obj=io.BytesIO(record_json),
            name=ATTACHMENT,
            description="The record from which this document was drawn",
            created=FIXED_TIME,
            modified=FIXED_TIME,
            relationship="Source",
        )
        try:
            page = weasyprint.HTML(string=html, url_fetcher=_fetcher(), base_url="file:///")
            options = {"stylesheets": [styles], "attachments": [attachment], "pdf_variant": "pdf/a-3b"}
            content: bytes = page.write_pdf(font_config=fonts, finisher=_finish, **options)
        except weasyprint.urls.FatalURLFetchingError as error:
            way_out = 'In a template, write asset("logo.png").'
            raise InputError(f"A document may fetch nothing. {error}. {way_out}") from None
    return content, [_font_notice(missing)] if missing else []


@cache
def load_weasyprint() -> Any:
    try:
        import weasyprint
    except OSError:
        command = INSTALL_PANGO.get(sys.platform, INSTALL_PANGO["linux"])
        way_out = f"Leave the PDF out with --format html,md, or install it: {command}"
        raise InputError(f"A PDF needs Pango. {way_out}") from None
    return weasyprint


@lru_cache(maxsize=4)
def parsed(css: str) -> tuple[Any, Any]:
    """The stylesheet and its fonts, loaded once."""
    weasyprint = load_weasyprint()
    fonts = weasyprint.text.fonts.FontConfiguration()
    return weasyprint.CSS(string=css, font_config=fonts, url_fetcher=_fetcher()), fonts


def _fetcher() -> Any:
    return load_weasyprint().URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)


def _finish(document: Any, pdf: Any) -> None:
    """Take out what WeasyPrint adds against PDF/A or against repeatable bytes."""
    for stream in pdf.objects:
        entries = getattr(stream, "extra", {})
        if "Interpolate" in entries:
            entries["Interpolate"] = "false"
        if "Length1" in entries or entries.get("Subtype") == "/OpenType":
            stream.stream = [_undated(stream.stream[0])]
            entries.update({"Length1": len(stream.stream[0])} if "Length1" in entries else {})


def _undated(content: bytes) -> bytes:
    """Without HarfBuzz-Subset, fontTools stamps each font with the time of printing."""
    from fontTools.ttLib import TTFont

    font, saved = TTFont(io.BytesIO(content), recalcBBoxes=False, recalcTimestamp=False, fontNumber=0), io.BytesIO()
    font["head"].modified = font["head"].created
    font.save(saved)
    return saved.getvalue()


@contextmanager
def _missing_characters() -> Iterator[set[str]]:
    """WeasyPrint only logs the characters for which it found no font."""
    missing: set[str] = set()

    def keep(entry: logging.LogRecord) -> bool:
        is_glyph = str(entry.msg).startswith(".notdef glyph")
        if is_glyph and isinstance(entry.args, tuple):
            missing.add(str(entry.args[0]))
        return not is_glyph

    logger = logging.getLogger("weasyprint")
    logger.addFilter(keep)
    try:
        yield missing
    finally:
        logger.removeFilter(keep)


def _font_notice(missing: set[str]) -> str:
    general = {letter: "Noto Emoji" if unicodedata.category(letter) == "So" else "Noto Sans" for letter in missing}
    fonts = {FONT_FOR.get(unicodedata.name(letter, "?").split()[0], general[letter]) for letter in missing}
    fact = f"No installed font has {words.listing(sorted(missing), most=5)}, so the PDF shows boxes for them."
    return f"{fact} Install {words.listing(sorted(fonts))} and make it again. The other formats are whole."
