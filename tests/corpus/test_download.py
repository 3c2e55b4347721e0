import random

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
