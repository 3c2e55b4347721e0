"""MLflow's UI and the report, in headless Chromium."""

import os
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from support import toy
from support.processes import wait_until
from support.services import running
from support.tracking import Workspace, on_servers_only

pytestmark = on_servers_only
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def page():
    assert shutil.which("chromium"), "install chromium"
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, NO_OTHER_HOST]
        )
        yield browser.new_page(viewport={"width": 1700, "height": 1100})
        browser.close()


@pytest.mark.parametrize("starts_its_own_server", [False, True])
def test_the_links_of_ui_open_onto_scores_by_direction(
    story, starts_its_own_server, page, tmp_path
):
    workspace, log = story.workspace, tmp_path / "log"
    if starts_its_own_server:
        workspace = Workspace(shutil.copytree(workspace.folder, tmp_path / "copy"), {})
    command = [sys.executable, "-m", "teachback", "ui", "--no-browser"]
    with running(command, log, cwd=workspace.folder, env=os.environ | workspace.environment):
        wait_until(lambda: "Models" in log.read_text() or "error" in log.read_text())
        links = dict(re.findall(r"^(\w.*?) +(http\S+)$", log.read_text(), re.MULTILINE))

        page.goto(links["Test BLEU"])
        for column in ("bleu/avg", "bleu/en-ha", "Description"):
            expect(page.get_by_role("columnheader").filter(has_text=column).first).to_be_visible()
        best = max(run.data.metrics.get("bleu/en-ha", 0) for run in workspace.runs("scores"))
        top = page.locator("[row-index='0'] [col-id*='bleu/en-ha']")
        expect(top).to_have_text(re.compile(r"\d"))
        assert float(top.inner_text()) == pytest.approx(best, abs=0.01)
        for text in ("first run", "more Hausa", "teacher-bt1"):
            expect(page.get_by_text(text).first).to_be_visible()

        page.goto("about:blank")
        page.goto(links["KD sweep"])
        expect(
            page.get_by_role("columnheader").filter(has_text="dev/bleu/en-ha").first
        ).to_be_visible()
        expect(page.get_by_text("KD ratio 2").first).to_be_visible()


def test_the_report_loads_nothing_else_and_shows_markup_as_text(story, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", errors.append)

    page.goto(address := (story.workspace.folder / "reports/index.html").as_uri())

    assert (requests, errors, page.title()) == ([address], [], "teachback report")
    expect(page.get_by_text(toy.MARKUP).first).to_be_visible()
    expect(page.locator("table.scores tr.final").first).to_contain_text("±")
    expect(page.get_by_role("img", name="teacher-bt1").locator("polyline")).to_have_count(3)
