"""Which cells of a sheet are shown as percentages. calamine reads values and not their formats."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

# The built-in formats 0% and 0.00%.
BUILT_IN = {"9", "10"}
# In a format's code, a sign that is quoted, escaped or used as padding is only text.
LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * int(26**place) for place, letter in enumerate(reversed(letters)))


def percent_cells(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    """The row and the column of each, from 0."""
    if not (styles := _percent_styles(archive)):
        return
    cell = rb"""<(?:\w+:)?c(?=[^>]*\ss=["'](?:%s)["'])(?:[^>]*?\sr=["']([A-Z]+)(\d+))?""" % "|".join(styles).encode()
    for found in re.finditer(cell, archive.read(_sheet_path(archive, sheet))):
        if not found[1]:
            raise ValueError("its percentages have no cell addresses; save it again in a spreadsheet, or as CSV")
        yield int(found[2]) - 1, column_number(found[1]) - 1


def _percent_styles(archive: zipfile.ZipFile) -> list[str]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = (BUILT_IN - codes.keys()) | {key for key, code in codes.items() if "%" in LITERAL.sub("", code)}
    cells = styles.iterfind("{*}cellXfs/{*}xf")
    return [str(position) for position, style in enumerate(cells) if style.get("numFmtId") in formats]


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = {one.get("name"): one for one in book.iterfind("{*}sheets/{*}sheet")}[name]
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = {one.get("Id"): one.get("Target", "") for one in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"
