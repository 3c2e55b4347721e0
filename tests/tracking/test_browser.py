"""MLflow's UI and the report, in headless Chromium: what a new user sees without scrolling."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import toy
from support.processes import wait_until
from support.services import running
from support.tracking import Workspace, on_own_store_only
from support.workspaces import edit_params, make_workspace
from teachback.tracking.project import Project
from teachback.tracking.tags import HEADLINE

pytestmark = [
    on_own_store_only,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed"),
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def page():
    """Of a fresh profile, on a small laptop."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, NO_OTHER_HOST]
        )
        profile = browser.new_context(viewport={"width": 1366, "height": 768})
        profile.set_default_timeout(60_000)
        yield profile.new_page()
        browser.close()


@contextmanager
def serving(folder, log):
    command = [sys.executable, "-m", "teachback", "ui", "--no-browser", "--port", "0"]
    with running(command, log, cwd=folder, env=os.environ):
        wait_until(lambda: "Ctrl-C" in log.read_text() or "error" in log.read_text())
        yield dict(re.findall(r"^(\w.*?) +(http://127\.0\.0\.1:\S+)$", log.read_text(), re.M))


@pytest.fixture(scope="module")
def links(story, tmp_path_factory):
    with serving(story.workspace.folder, tmp_path_factory.mktemp("ui") / "log") as found:
        yield found


def test_the_first_link_shows_final_and_the_baseline_of_each_run(links, page):
    page.goto(next(iter(links.values())))

    names = page.get_by_role("link", name=re.compile(" · "))
    labels = ("more Hausa", "first run")
    expect(names).to_have_text(
        [f"{x} · {label}" for label in labels for x in ("final", "baseline")]
    )
    expect(names.last).to_be_in_viewport()


def test_six_directions_fit_and_no_columns_are_left_from_another_workspace(links, page, tmp_path):
    page.goto(links["Runs and curves"])
    expect(page.get_by_text("first run").first).to_be_visible()
    remembered = page.evaluate("JSON.stringify(localStorage)")
    directions = ["avg", "bn-hi", "hi-bn", "en-ha", "ha-en", "xh-zu", "zu-xh"]
    with Workspace(folder := make_workspace(tmp_path / "other"), {}).entered():
        edit_params(folder, {"tracking": {"project": "other"}})
        project = Project("other")
        project.experiment("runs")  # so that the experiments have the same numbers
        row = project.client.create_run(project.experiment("scores"), tags={HEADLINE: "true"})
        for direction in directions:
            project.client.log_metric(row.info.run_id, f"bleu/{direction}", 12.34)

    with serving(folder, tmp_path / "log") as own:
        port = urlsplit(own["Models"]).port
        page.goto(f"http://127.0.0.1:{port}/")  # as if both had had this port
        page.evaluate("text => Object.assign(localStorage, JSON.parse(text))", remembered)
        page.goto(own["Results"].partition("&viewStateShareKey")[0])
        for direction in directions:
            cell = page.locator(f"[row-index='0'] [col-id*='bleu/{direction}']")
            expect(cell).to_be_in_viewport(ratio=0.95)


def test_another_link_shows_bleu_by_run_and_so_does_the_table_after_a_click(story, links, page):
    best = max(run.data.metrics.get("bleu/en-ha", 0) for run in story.workspace.runs("scores"))
    top = page.locator("[row-index='0'] [col-id*='bleu/en-ha']")

    page.goto(links["Test BLEU"])

    expect(top).to_have_text(f"{best:g}")
    expect(top).to_be_in_viewport(ratio=0.9)
    for label in ("first run", "more Hausa"):
        expect(page.get_by_text(f"final · {label}")).to_be_in_viewport()
    page.get_by_text("final · more Hausa").click()
    expect(page.get_by_text("which has the report")).to_be_visible()
    page.get_by_role("link", name="Runs", exact=True).first.click()
    expect(top).to_be_in_viewport(ratio=0.9)


def test_the_other_views_show_the_sweep_and_the_trainings(links, page):
    page.goto(links["KD sweep"])
    expect(page.locator("[row-index='0'] [col-id*='dev/bleu/en-ha']")).to_be_in_viewport()
    expect(page.get_by_text("KD ratio 2 · first run")).to_be_in_viewport()

    page.goto(links["Training"])
    page.locator("[row-index='0'] [col-id*='Run Name'] button").first.click()
    expect(page.get_by_role("link", name="teacher-bt1")).to_be_in_viewport()


def test_clicks_lead_from_the_champion_to_its_data_and_their_teacher(story, links, page):
    page.goto(links["Models"])
    page.get_by_text(f"{story.workspace.project}.final-en-ha").click()
    newest = page.get_by_role("row").filter(has_text="Version 2")
    expect(newest.get_by_text(re.compile(r"test BLEU \d+\.\d · combination"))).to_be_in_viewport()
    expect(newest).to_contain_text("more Hausa")

    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("link", name="combination-en-ha", exact=True).click()  # its source run
    page.get_by_role("tab", name="Overview").click()
    for stage in ("select-student-en-ha", "student-en-ha-kd1", "kd-en-ha", "teacher-bt1"):
        with page.context.expect_page() as opened:  # MLflow opens a description's links in a tab
            page.get_by_role("link", name=stage, exact=True).click()
        page.close()
        page = opened.value
        expect(page.get_by_role("heading", name=stage, exact=True)).to_be_in_viewport()


def test_the_report_loads_nothing_else_and_shows_markup_as_text(story, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", errors.append)

    page.goto(address := (story.workspace.folder / "reports/index.html").as_uri())

    assert (requests, errors) == ([address], [])
    assert re.fullmatch(r"teachback report: [\d :-]+ more Hausa \(run \w+\)", page.title())
    expect(page.get_by_text("more Hausa (run")).to_be_in_viewport()
    expect(page.get_by_role("row", name="mt-dae The multilingual model")).to_be_visible()
    expect(page.locator(".samples").get_by_text(toy.MARKUP).first).to_be_visible()
    expect(page.locator("table.scores tr.final").first).to_contain_text("±")
    expect(page.get_by_role("img", name="teacher-bt1").locator("polyline")).to_have_count(3)


def test_on_a_phone_the_report_opens_with_a_verdict_and_can_be_explored(story, page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((story.workspace.folder / "reports/index.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.get_by_text("What ships is combination")).to_be_in_viewport(ratio=1)

    picture = page.locator(".lineage:visible")
    assert picture.bounding_box()["width"] <= 390
    picture.locator("a", has_text="bt2-en-ha").click()
    expect(page.locator("tr:target")).to_contain_text("from teacher-bt1")
    page.locator("tr:target").get_by_role("link", name="prepare-ha").click()
    expect(page.locator("tr:target")).to_contain_text("from ha.txt")

    final = page.locator("table.scores tr.final").first
    final.locator("td").last.scroll_into_view_if_needed()
    assert final.evaluate("row => row.closest('.wide').scrollLeft") > 0
    expect(final.locator("th")).to_be_in_viewport(ratio=0.95)

    shown = page.locator(".samples dl:visible")
    page.get_by_label("Order").select_option("lost")
    gains = [float(each.get_attribute("data-gain")) for each in shown.all()]
    assert gains == sorted(gains) != gains[::-1]
    page.locator("details:has(.samples) summary").first.click()  # which closes it
    page.get_by_label("Search the samples").fill("<SCRIPT>")
    assert 0 < shown.count() < len(gains)
    assert all(toy.MARKUP in text for text in shown.all_inner_texts())
