import random
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from support.events import Listener
from teachback.corpus.sources.download import download
from teachback.errors import UserError

CONTENT = random.Random(1).randbytes(9500)


@pytest.fixture
def fetch(server, tmp_path):
    server.files["/a"] = CONTENT
    return lambda: download(f"{server.url}/a", tmp_path, Listener()).read_bytes()


def test_a_connection_that_keeps_breaking_is_resumed_each_time(server, fetch):
    server.troubles = ["cut"] * 9
    assert fetch() == CONTENT
    assert server.ranges == [None, *(f"bytes={n}000-" for n in range(1, 10))]


def test_a_server_without_ranges_is_read_from_the_start(server, fetch):
    server.troubles, server.has_ranges = ["cut", 429], False
    assert fetch() == CONTENT


def test_the_next_run_goes_on_where_the_last_gave_up(server, fetch):
    server.troubles = ["cut", 503, 503]
    with pytest.raises(UserError, match=r"/a could not be downloaded \(503"):
        fetch()
    assert fetch() == CONTENT
    assert server.ranges[-1] == "bytes=1000-"


def test_a_file_that_changed_meanwhile_is_not_spliced(server, fetch):
    server.troubles = ["cut", 403]
    with pytest.raises(UserError, match="403"):
        fetch()
    server.files["/a"] = CONTENT[::-1]
    assert fetch() == CONTENT[::-1]


def test_a_missing_file_is_not_asked_for_twice(server, fetch):
    server.files.clear()
    with pytest.raises(UserError, match="404"):
        fetch()
    assert len(server.ranges) == 1


@pytest.mark.parametrize(
    "troubles", [["cut", "short range"], ["short range"] * 9, ["cut", "wrong range"]]
)
def test_a_range_other_than_the_one_asked_for_gives_the_right_bytes(server, fetch, troubles):
    server.troubles = list(troubles)
    assert fetch() == CONTENT


def test_a_changed_file_is_not_spliced_by_a_server_that_ignores_if_range(server, fetch):
    server.troubles = ["cut", 404]
    with pytest.raises(UserError, match="404"):
        fetch()
    server.files["/a"], server.troubles = CONTENT[::-1], ["no If-Range"]
    assert fetch() == CONTENT[::-1]


def test_a_server_that_never_sends_the_start_is_given_up_on(server, fetch):
    server.troubles = ["wrong range"] * 3
    with pytest.raises(UserError, match="a part that does not fit"):
        fetch()


def test_a_reply_that_is_not_yet_the_file_is_refused(server, fetch):
    server.troubles = [202]
    with pytest.raises(UserError, match="202 Accepted"):
        fetch()


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(
        "teachback.corpus.sources.download.time", SimpleNamespace(sleep=waits.append)
    )
    return waits


@pytest.mark.parametrize(("asked", "waited"), [("120", 120), ("soon", 0)])
def test_retry_after_is_honoured(server, fetch, waits, asked, waited):
    server.troubles, server.error_headers = [429], {"Retry-After": asked}
    assert fetch() == CONTENT
    assert waits == [waited]


def test_a_wait_of_hours_is_left_to_the_user(server, fetch, waits):
    later = formatdate(time.time() + 3 * 3600, usegmt=True)
    server.troubles, server.error_headers = [503], {"Retry-After": later}
    with pytest.raises(UserError, match=r"a wait of 1[78]\d minutes"):
        fetch()
    assert not waits


def test_a_password_and_a_token_come_from_the_environment(server, tmp_path, monkeypatch):
    server.files["/a?token=t%2B1"], server.logins["/a?token=t%2B1"] = CONTENT, "me:p@ss/#%41"
    url = server.url.replace("//", "//me:${PASSWORD}@") + "/a?token=${TOKEN}"
    monkeypatch.setenv("PASSWORD", "p@ss/#%41")
    monkeypatch.delenv("TOKEN", raising=False)
    with pytest.raises(UserError, match="needs TOKEN; set it in the environment"):
        download(url, tmp_path, Listener())
    monkeypatch.setenv("TOKEN", "t%2B1")
    assert download(url, tmp_path, Listener()).read_bytes() == CONTENT


def test_a_password_comes_from_netrc(server, fetch, tmp_path, monkeypatch):
    server.logins["/a"] = "me:word"
    monkeypatch.setenv("NETRC", str(netrc := tmp_path / "netrc"))
    with pytest.raises(UserError, match=r"401 Unauthorized.*\.netrc"):
        fetch()
    netrc.write_text("machine 127.0.0.1 login me password word\n")
    assert fetch() == CONTENT


def test_a_failure_does_not_show_a_variables_value(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "planted")
    for start in (server.url, server.url.replace("http", "https"), f"{server.url}port"):
        with pytest.raises(UserError, match="could not be downloaded") as raised:
            download(start + "/a?token=${TOKEN}", tmp_path, Listener())
        assert "planted" not in str(raised.value)
