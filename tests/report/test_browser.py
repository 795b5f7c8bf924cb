"""The page in headless Chromium, opened from disk with the network off."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report.runs import AWKWARD_ARTISTS

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, project):
    """The open page. Any error, dialog or request beyond the disk fails the test."""
    context, problems = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    page.goto((project / "plots/report.html").as_uri())
    yield page
    context.close()
    assert problems == []


def column(page, position):
    return page.locator(f"#audit tbody tr > :nth-child({position})").all_inner_texts()


def test_awkward_names_stay_text(page):
    assert set(AWKWARD_ARTISTS) <= set(column(page, 1))
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == 0


def test_the_audit_sorts_by_number_and_by_name(page):
    heading = page.get_by_role("button", name="Text only")
    heading.click()
    falling = [float(cell) for cell in column(page, 6)]
    assert falling == sorted(falling, reverse=True)
    assert falling[0] > falling[-1]
    heading.press("Enter")
    assert [float(cell) for cell in column(page, 6)] == falling[::-1]
    page.get_by_role("button", name="Artist").click()
    plain = [name for name in column(page, 1) if name.startswith("Artist")]
    assert plain == sorted(plain)


def test_a_sample_plays(page):
    player = page.locator("audio").first
    player.click(position={"x": 25, "y": 18})
    page.wait_for_function("document.querySelector('audio').currentTime > 0")


@pytest.mark.parametrize("width", [360, 1400])
def test_nothing_spills_out_of_the_page_or_of_a_chart(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    cut = page.locator("svg text").evaluate_all(
        """texts => texts.filter(text => {
            const box = text.getBoundingClientRect();
            const frame = text.ownerSVGElement.getBoundingClientRect();
            return box.left < frame.left - 3 || box.right > frame.right + 3;
        }).map(text => text.textContent)"""
    )
    assert cut == []


def test_absent_audio_says_how_to_get_it(browser, project, tmp_path):
    (tmp_path / "plots").mkdir()
    copy = tmp_path / "plots/report.html"
    shutil.copyfile(project / "plots/report.html", copy)
    page = browser.new_page(offline=True)
    page.goto(copy.as_uri())
    page.locator("audio").first.evaluate("player => { player.play().catch(() => {}); }")
    expect(page.locator("#listening")).to_contain_text("dvc pull")
