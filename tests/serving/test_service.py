"""`teachback serve`, in a process that cannot import the pipeline's libraries."""

import asyncio
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from aiohttp.test_utils import TestServer
from libretranslatepy import LibreTranslateAPI

from support import toy
from support.models import EN_HA
from support.serving import ENGLISH, HAUSA, service_of
from support.translating import scripted
from teachback import Translator
from teachback.serving.access import Access
from teachback.serving.batcher import Batcher
from teachback.serving.service import make_app

WITHOUT_THE_PIPELINE = """
import sys
sys.modules.update(dict.fromkeys(["torch", "dvc", "mlflow", "transformers", "sacrebleu", "ruamel"]))
from teachback.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def service(export):
    python = [sys.executable, "-c", WITHOUT_THE_PIPELINE]
    with service_of(export, "--max-characters", "5000", python=python) as process:
        yield process


@pytest.fixture
def post(service):
    return lambda **query: requests.post(f"{service.url}/translate", json=query, timeout=60)


def test_it_listens_on_loopback_and_is_healthy(service):
    sockets = psutil.Process(service.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert requests.get(f"{service.url}/health").json() == {"status": "ok"}
    assert requests.get(f"{service.url}/frontend/settings").json()["charLimit"] == 5000


def test_a_published_client_works(service):
    client = LibreTranslateAPI(service.url, api_key="ignored")
    assert client.translate(ENGLISH, "en", "ha") == HAUSA
    assert client.translate(HAUSA, "auto", "en") == ENGLISH
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["ha"]},
        {"code": "ha", "name": "Hausa", "targets": ["en"]},
    ]
    assert (
        client.detect("Ina kwana? Yaya aiki da iyali, ina fatan kuna lafiya")[0]["language"] == "ha"
    )


def test_a_list_keeps_its_items_and_each_its_lines(post):
    found = post(q=[f" {ENGLISH}\r\n\n102\n", ""], source="eng", target="ha-NG").json()
    assert found == {
        "translatedText": [f" {HAUSA}\r\n\n102\n", ""],
        "flags": [[], []],
        "approved": [False, False],
    }


def test_html_and_alternatives(post):
    page = '<p\nclass="red dog">{}</p><script>red.dog()</script>'
    found = post(q=page.format(ENGLISH), source="en", target="ha", format="html", alternatives=1)
    assert found.json()["translatedText"] == page.format(HAUSA)
    assert len(found.json()["alternatives"]) == 1


def test_each_of_many_clients_gets_its_own_answer(post, export):
    lines = [(x, "ha") for x in toy.lines("en", 48, 1)] + [
        (x, "en") for x in toy.lines("ha", 48, 1)
    ]
    lines.sort(key=lambda each: len(each[0]))
    other = {"en": "ha", "ha": "en"}
    with ThreadPoolExecutor(32) as pool:
        found = pool.map(lambda x: post(q=x[0], source=other[x[1]], target=x[1]).json(), lines)
    alone = Translator(export, threads=1)
    assert [x["translatedText"] for x in found] == [alone.translate(x, target=y) for x, y in lines]


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ({"source": "en", "target": "ha"}, 400, "q: Field required"),
        ({"q": [1], "target": "ha"}, 400, "q: "),
        ({"q": "a", "source": "en", "target": "fr"}, 400, "this service has: en-ha, ha-en"),
        ({"q": "a", "target": "ha", "format": "pdf"}, 400, "format: "),
        ({"q": "Bonjour tout le monde, comment allez-vous ?", "target": "ha"}, 400, "be in en;"),
        ({"q": "a" * 5001, "target": "ha"}, 413, "5,000 characters"),
        ({"q": [""] * 1001, "target": "ha"}, 413, "1,000 texts"),
    ],
)
def test_a_bad_request_is_told_why(post, query, status, message):
    response = post(**query)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded"])
def test_a_body_that_cannot_be_read_is_a_bad_request(service, kind):
    response = requests.post(f"{service.url}/translate", b"q=\xff{", headers={"Content-Type": kind})
    assert response.status_code == 400


def test_an_oversized_request_is_refused_before_its_body_is_sent(service):
    with socket.create_connection(("127.0.0.1", urlsplit(service.url).port), 30) as connection:
        connection.sendall(
            b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    in_chunks = iter([b"q=" + b"a" * 100_000])
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert requests.post(f"{service.url}/translate", in_chunks, headers=form).status_code == 413


def test_requests_that_wait_share_a_batch_and_a_long_one_takes_turns():
    batches, may_go_on = [], threading.Event()

    class Slow:
        def review(self, lines, **_):
            may_go_on.wait()
            batches.append(lines)
            return lines

    async def clients():
        batcher = Batcher(Slow(), batches_at_once=1)
        long = asyncio.create_task(batcher.review(["long"] * 3000, EN_HA, 1))
        await asyncio.sleep(0.01)
        short = [asyncio.create_task(batcher.review([name], EN_HA, 1)) for name in "abc"]
        await asyncio.sleep(0.01)
        short.pop().cancel()
        may_go_on.set()
        return await asyncio.gather(long, *short)

    assert asyncio.run(clients()) == [["long"] * 3000, ["a"], ["b"]]
    assert batches[1] == ["a", "b"]


def test_a_long_line_takes_turns_too_and_is_translated_as_if_whole():
    line = '<a title="Dog. Dog">Red dog</a> sees the fish.\tOld bird eats. ' * 300 + "dog " * 2000
    sizes, translator = [], scripted()

    class Measured:
        def review(self, lines, **_):
            sizes.append(sum(map(len, lines)))
            return translator.review(lines, EN_HA)

    (found,) = asyncio.run(Batcher(Measured(), batches_at_once=1).review([line], EN_HA, 1))
    assert max(sizes) <= 4000
    assert [found.text] == translator.translate([line], EN_HA)


def test_null_means_the_default(post):
    found = post(q=ENGLISH, source=None, target="ha", format=None, alternatives=None)
    assert found.json()["translatedText"] == HAUSA


def test_a_form_may_hold_several_texts(service):
    form = {"q": [ENGLISH, "102"], "source": "en", "target": "ha"}
    assert requests.post(f"{service.url}/translate", form).json()["translatedText"] == [
        HAUSA,
        "102",
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:5000", "Origin": "http://127.0.0.1:3000"}, 200),
        ({"Host": "[::1]", "Origin": "moz-extension://a"}, 200),
        ({"Host": "example.org"}, 403),
        ({"Host": "localhost.example.org"}, 403),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_pages_of_other_sites_are_refused(service, headers, status):
    assert requests.get(f"{service.url}/languages", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"--x\r\nred", {"Content-Type": "multipart/form-data; boundary=x"}),
        (b"--x\r\nA\r\n\r\nred\r\n--x--", {"Content-Type": "multipart/form-data; boundary=x"}),
        (b"--x\r\n\r\nred\r\n--x--", {"Content-Type": "multipart/form-data; boundary=x"}),
        (b"red", {"Content-Type": "application/json", "Content-Encoding": "gzip"}),
        (b"q=caf%E9&source=en&target=ha", {"Content-Type": "application/x-www-form-urlencoded"}),
    ],
)
def test_a_broken_body_is_a_bad_request(service, body, headers):
    with requests.Session() as client:
        assert client.post(f"{service.url}/translate", body, headers=headers).status_code == 400
        assert client.get(f"{service.url}/health").ok


def answer(export, host, request):
    """All that a service which believes that it listens on `host` says before it hangs up."""

    async def ask():
        app = make_app(Translator(export, threads=1), 5000, 1, Access(host))
        server = TestServer(app, host="127.0.0.1")
        await server.start_server(lingering_time=0)
        reader, writer = await asyncio.open_connection(server.host, server.port)
        writer.write(request)
        said = await asyncio.wait_for(reader.read(), 30)
        writer.close()
        await server.close()
        return said

    return asyncio.run(ask())


def test_on_another_address_any_host_is_served(export):
    request = b"GET /health HTTP/1.1\r\nHost: teachback-serve\r\nConnection: close\r\n\r\n"
    assert answer(export, "0.0.0.0", request).startswith(b"HTTP/1.1 200")


def test_an_upload_that_stalls_is_closed(export, monkeypatch):
    monkeypatch.setattr("teachback.serving.service.SECONDS_TO_SEND", 0.05)
    request = (
        b"POST /translate HTTP/1.1\r\nHost: localhost\r\n"
        b"Content-Type: application/json\r\nContent-Length: 100\r\n\r\n{"
    )
    assert answer(export, "127.0.0.1", request).startswith(b"HTTP/1.1 408")
