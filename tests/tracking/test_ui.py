"""`teachback ui` lets in only those who have one of its links."""

import os
import re
import sys
import tarfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import requests

from support.processes import wait_until
from support.services import running

ARCHIVE = Path(__file__).parent.parent / "releases/0.1.0.tar.xz"
API = "/api/2.0/mlflow/registered-models"


def test_the_server_needs_its_token_and_the_browser_is_given_one_for_a_single_use(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="tar")
    log, opened, browser = tmp_path / "log", tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    environment = os.environ | {"BROWSER": str(browser)}
    command = [sys.executable, "-m", "teachback", "ui", "--port", "0"]

    with running(command, log, cwd=tmp_path / "workspace", env=environment) as ui:
        link = wait_until(lambda: opened.exists() and opened.read_text().strip())
        printed = re.findall(r"http://127\.0\.0\.1:\S+", log.read_text())[0]
        server, stranger = f"http://{urlsplit(link).netloc}", requests.Session()
        alias = {"name": "old.final-en-ha", "alias": "champion", "version": "1"}
        assert stranger.post(f"{server}{API}/alias", json=alias).status_code == 401
        for path in (f"{API}/search", "/graphql", "/", "/?token=", "/?token=%C3%A9"):
            assert stranger.get(server + path).status_code == 401

        for address in (link, printed, printed):
            assert (user := requests.Session()).get(address).ok
            assert "old.final-en-ha" in user.get(f"{server}{API}/search").text
        assert stranger.get(link).status_code == 401
        (token,) = parse_qs(urlsplit(printed).query)["token"]
        assert stranger.get(
            f"{server}{API}/search", headers={"Authorization": f"Bearer {token}"}
        ).ok

        ui.terminate()
        assert ui.wait(30) == 0
    assert "Traceback" not in log.read_text()
