"""What the reader sees, held to saved copies. After a change that is meant, run `make snapshots` and read the diff."""

import base64
import html
import io
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.snapshots.reports import REPORTS

NUMBER = re.compile(r"(?<![\w#.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?\b")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module", params=REPORTS, ids=lambda make: make.__name__)
def case(request):
    return request.param.__name__, request.param()


def assert_as_saved(name, text, **tolerance):
    """With a tolerance, numbers may differ by what another release of a library moves them."""
    path = Path(__file__).with_name(name)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8", newline="\n")
    saved = path.read_text(encoding="utf-8")
    if not tolerance:
        assert text.splitlines() == saved.splitlines()
        return
    assert NUMBER.sub("0", text).splitlines() == NUMBER.sub("0", saved).splitlines()
    for found, expected in zip(text.splitlines(), saved.splitlines(), strict=True):
        assert np.allclose(*(np.array(NUMBER.findall(line), float) for line in (found, expected)), **tolerance), found


def drawing(svg):
    """A figure's words, and for each stroke or picture its colour, size and place."""
    for element in ElementTree.fromstring(svg).iter():
        kind = element.tag.removeprefix(SVG)
        if kind == "text":
            yield f"text {element.text}"
        elif kind == "use":
            yield f"marker at {float(element.get('x')):.0f} {float(element.get('y')):.0f}"
        elif kind == "path" and (points := NUMBER.findall(element.get("d", ""))):
            x, y = np.array(points, float).reshape(-1, 2).T
            colours = " ".join(re.findall(r"#[0-9a-f]{6}", element.get("style", "")))
            places = " ".join(f"{value:.0f}" for part in (x, y) for value in (part.min(), part.mean(), part.max()))
            yield f"path {colours} of {len(x)} points at {places}"
        elif kind == "image":
            content = base64.b64decode(element.get("{http://www.w3.org/1999/xlink}href").partition(",")[2])
            y, x = np.nonzero(np.asarray(Image.open(io.BytesIO(content)).convert("RGBA"))[..., 3])
            yield f"image of {len(x)} cells around {x.mean():.0f} {y.mean():.0f}"


def test_the_markdown(case):
    name, report = case
    assert_as_saved(f"{name}.md", report.to_markdown())


def test_the_record(case):
    name, report = case
    # Before 1.12, scipy gives Shapiro-Wilk in single precision. The Markdown holds its first digits.
    text = re.sub(r'("shapiro_wilk": )\{"statistic.*?\}', r"\1{}", report.to_json())
    assert_as_saved(f"{name}.json", text, rtol=1e-4, atol=1e-12)


def test_the_words_of_the_page(case):
    name, report = case
    body = re.sub(r"</t[dh]>\s*", " | ", report.to_html().partition("<main>")[2])
    lines = (" ".join(line.split()) for line in html.unescape(re.sub(r"<[^>]*>", " ", body)).splitlines())
    assert_as_saved(f"{name}.page.txt", "".join(f"{line}\n" for line in lines if line))


def test_the_figures(case):
    name, report = case
    figures = map(base64.b64decode, re.findall(r'svg\+xml;base64,([^"]+)', report.to_html()))
    assert_as_saved(f"{name}.figures.txt", "\n".join("\n".join(drawing(svg)) + "\n" for svg in figures), atol=2, rtol=0)
