import shutil

import pytest
from playwright.sync_api import sync_playwright

import regdiag

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_the_html_asks_for_nothing_and_fits_every_width(table, tmp_path):
    table["region"] = table.region * 20
    table["y_true"] += 3 * table.region.str.startswith("East")
    report = regdiag.diagnose(
        table, model="x" * 70, baseline=table.y_pred + 1, gates=["abs_error_p90 <= baseline * 1.05"]
    )
    (path := tmp_path / "report.html").write_text(report.to_html(), encoding="utf-8")
    requests, complaints = [], []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        for width in (320, 390, 768, 1440):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt.length > 20)")
        assert page.evaluate("[...document.querySelectorAll('nav a')].every(link => document.querySelector(link.hash))")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints
