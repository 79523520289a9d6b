import base64
import html
import io
import re
import warnings
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import regdiag
from tests.tables import ROOT, pages, sound_table

NASTY = [
    '<img src="file:///nowhere.png">',
    "<script>x</script>",
    "a|b",
    "$5 and $6",
    "{{ 7*7 }} {x}",
    "*a* _b_ `c`",
    "[a](b)",
    "back\\slash\\",
    "&amp;",
    "_first",
    "# no",
    "1. one",
    "~~x~~",
    "需求",
    "طلب",
    "🚲",
]


def pdf_of(report):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No installed font")
        return report.to_pdf()


@pytest.fixture(scope="module")
def flawed():
    table = sound_table(np.random.default_rng(1), 1500)
    table["y_true"] += 4 * (table.region == "East") + (table.age - 40) ** 2 / 60
    return regdiag.diagnose(table, model="demand", model_version="1.4", unit="MW")


def test_the_pdf_has_its_header_numbers_bookmarks_and_record(flawed):
    content = flawed.to_pdf()
    text, reader = pages(content), pypdf.PdfReader(io.BytesIO(content))
    assert 6 <= len(text) <= 10
    assert all(
        "demand1.4" in page.replace(" ", "") and f"Page {number} of {len(text)}" in page
        for number, page in enumerate(text, 1)
    )
    sections = [item.title for item in reader.outline if not isinstance(item, list)]
    assert sections == [
        "Summary",
        "Accuracy",
        "Residuals",
        "Over time",
        "Segments",
        "Root-cause hypotheses",
        "Slices",
        "Appendix",
    ]
    assert reader.attachments["regdiag-record.json"] == [flawed.to_json().encode()]
    assert b'pdfaid:part="3"' in reader.xmp_metadata.stream.get_data()
    assert not re.search(r"segment_bias|missed_feature|not_run|\b0\.000\b", " ".join(text))


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("load", range(4))
def test_the_summary_is_one_page_however_much_it_holds(paper, load, table):
    table["y_true"] += 4 * (table.region == "East") + (table.age - 40) ** 2 / 60 + (table.index > 400) * 3
    gates = [{"rule": f"mae <= {k}", "action": "Approve without any manual review " * load} for k in range(2 * load)]
    extras = [
        {},
        {"baseline": table.y_pred + 1},
        {"bounds": (0, 60), "train": table},
        {"notes": {"why": "words " * 99}, "model": "long name " * 9},
    ]
    settings = {key: item for extra in extras[: load + 1] for key, item in extra.items()}
    content = regdiag.diagnose(table, gates=gates, paper=paper, **settings).to_pdf()
    reader = pypdf.PdfReader(io.BytesIO(content))
    assert "Normality" in pages(content)[0]
    assert re.match("(Accuracy|Against the baseline)", pages(content)[1])
    assert round(reader.pages[0].mediabox.width) == {"A4": 595, "Letter": 612}[paper]


def test_text_stays_text_in_every_format(table, rng):
    column = "<b>$x$|</b>"
    table[column] = np.resize(NASTY, len(table))
    table["y_true"] += 9 * (table[column] == "$5 and $6")
    report = regdiag.diagnose(table, segments=[column], unit="$/m$^", model="*m*\x1b[31m", notes={"# a": "<!-- b"})
    page = report.to_html()
    from_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report.to_markdown())
    for document in (page, from_markdown):
        assert "<script" not in document
        assert all(f">{label}<" in html.unescape(document) for label in [*NASTY, column])
        assert "*m*\\x1b[31m" in html.unescape(document)
    assert "\x1b" not in str(report) + report.to_json()
    assert set(report.segments[column]) == set(NASTY)
    drawn = [ElementTree.fromstring(base64.b64decode(found)) for found in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    assert any("Residual ($/m$^)" in "".join(figure.itertext()) for figure in drawn)
    assert "$5 and $6" in " ".join(pages(pdf_of(report)))


def test_a_character_without_a_font_is_reported(table):
    report = regdiag.diagnose(table, model="\U0010fff0")
    with pytest.warns(UserWarning, match="No installed font has \U0010fff0"):
        report.to_pdf()


def test_a_wild_row_is_marked_at_the_edge_and_does_not_squash_the_plot(rng):
    table = sound_table(rng, 5000)
    table.loc[9, "y_true"] = 1e6
    plot = regdiag.diagnose(table).record.plots["residual_fitted"]
    assert plot.y.high < 20
    assert [mark.kind for mark in plot.marks][:2] == ["density", "flagged"]
    assert max(plot.marks[1].y) > 9e5


def test_a_small_change_moves_few_lines_of_markdown(table):
    before = regdiag.diagnose(table, model_version="1").to_markdown().splitlines()
    table.loc[5, "y_pred"] += 0.001
    after = regdiag.diagnose(table, model_version="1").to_markdown().splitlines()
    assert len(before) == len(after)
    assert sum(old != new for old, new in zip(before, after, strict=True)) <= 3


def test_a_team_adds_its_logo_and_sign_off(table):
    report = regdiag.diagnose(table, templates=ROOT / "examples/branding", model_version="7")
    assert 'alt="Model Risk"' in report.to_html()
    assert "Decision on 7" in pages(report.to_pdf())[0]


@pytest.mark.parametrize(
    ("block", "message"),
    [('<img src="logo.png">', "may fetch nothing"), ("{{ nonsense }}", "cannot be used"), ("{% if %}", "line 1")],
)
def test_a_faulty_template_is_a_clear_error(block, message, table, tmp_path):
    (tmp_path / "report.html").write_text(f'{{% extends "base.html" %}}{{% block logo %}}{block}{{% endblock %}}')
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.diagnose(table, templates=tmp_path).to_pdf()


@pytest.mark.parametrize("logo", ["logo.png", "logo.jpg", "logo.svg"])
def test_a_logo_of_pixels_is_not_interpolated_which_pdf_a_forbids(logo, table, tmp_path):
    Image.new("RGBA", (40, 20), (200, 0, 0, 128)).save(tmp_path / "logo.png")
    Image.new("RGB", (40, 20)).save(tmp_path / "logo.jpg")
    inside = base64.b64encode((tmp_path / "logo.png").read_bytes()).decode()
    (tmp_path / "logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">'
        f'<image width="40" height="20" href="data:image/png;base64,{inside}"/></svg>'
    )
    (tmp_path / "report.html").write_text(
        f'{{% extends "base.html" %}}{{% block logo %}}<img src="{{{{ asset({logo!r}) }}}}">{{% endblock %}}'
    )
    content = regdiag.diagnose(table, templates=tmp_path).to_pdf()
    assert (b"/Width 40" in content, b"/Interpolate true" in content) == (True, False)


def test_a_label_notifies_nobody_on_github(table):
    table["region"] = table.region.map({"North": "@octo", "South": "to @org/team", "East": "_@bot"})
    markdown = regdiag.diagnose(table, model="@model", notes={"by": "@me", "mail": "a@b.example"}).to_markdown()
    shown = html.unescape(MarkdownIt("commonmark").enable("table").render(markdown))
    assert not re.search(r"(?<![a-z])@\w", shown)
    assert all(text in shown.replace("\u200b", "") for text in (">@octo<", ">to @org/team<", ">_@bot<", "a@b.example"))


def test_fonts_carry_no_time_of_printing(table, monkeypatch):
    """Without HarfBuzz-Subset, fontTools cuts the fonts, and stamps them."""
    monkeypatch.setattr("weasyprint.pdf.fonts.harfbuzz_subset", None)
    monkeypatch.setattr("weasyprint.pdf.fonts.LOGGER.warning", lambda *_: None)
    report, printed = regdiag.diagnose(table), set()
    for moment in ("1000000000", "2000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)
        printed.add(report.to_pdf())
    assert len(printed) == 1
