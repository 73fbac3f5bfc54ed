"""Reports in a real browser."""

import shutil

import pytest

import heldout as ho
from tests.support.reported import KINDS, result_of

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"
# The texts that stick out of their picture, and the smallest type in pixels.
PICTURE_TEXTS = """() => {
  const texts = [...document.querySelectorAll('svg text')];
  const cut = texts.filter(text => {
    const own = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return own.left < frame.left - 4 || own.right > frame.right + 4;
  });
  const size = text => {
    const scale = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
  };
  return [cut.map(text => text.textContent), Math.min(99, ...texts.map(size))];
}"""


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield opened
        opened.close()


def faults_of(browser, path):
    page, faults = browser.new_page(), []

    def only_the_file(route):
        if route.request.url == path.as_uri():
            return route.continue_()
        faults.append(f"request: {route.request.url}")
        return route.abort()

    page.route("**/*", only_the_file)
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"error: {error}"))
    page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
    page.goto(path.as_uri())
    page.evaluate(OPEN_ALL)
    for width in (400, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        if page.evaluate(OVERFLOW) > 0:
            faults.append(f"scrolls at {width}")
        cut, smallest = page.evaluate(PICTURE_TEXTS)
        faults += [f"cut off at {width}: {text}" for text in cut]
        if smallest < 5:
            faults.append(f"type of {smallest} pixels at {width}")
    page.close()
    return faults


@pytest.mark.parametrize("kinds", [KINDS[:1], KINDS[1:]], ids=["alone", "joined"])
def test_reports_full_of_awkward_names_open_cleanly(browser, kinds, tmp_path):
    ho.write_report([result_of(kind) for kind in kinds], tmp_path / "report.html")
    assert faults_of(browser, tmp_path / "report.html") == []


def test_the_browser_notices_each_fault(browser, tmp_path):
    (tmp_path / "bad.html").write_text(
        '<img src="other.png"><p style="width:900px">wide</p><script>missing()</script>'
        '<svg width="20"><text y="9" font-size="4">a text that is too long</text></svg>'
    )
    faults = " ".join(faults_of(browser, tmp_path / "bad.html"))
    for fault in ("request:", "console:", "error:", "scrolls at 400", "cut off", "type of 4"):
        assert fault in faults
