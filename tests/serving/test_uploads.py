"""`/translate_file`, on a service that has a key and lets one other site's pages use it."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from email.message import Message

import pytest
import requests
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer, make_mocked_request

from support.documents import zipped
from support.serving import ENGLISH, HAUSA, corrected, paragraphs_of, service_of, word_file
from teachback.cli.main import main
from teachback.serving.downloads import Downloads

KEY, SITE = "sesame", "https://intranet.example.org"
FORM = {"source": "en", "target": "ha", "api_key": KEY}


@pytest.fixture(scope="module")
def url(export):
    flags = ["--api-key", KEY, "--allow-origin", "HTTPS://Intranet.example.org:443/a/page"]
    with service_of(export, *flags, "--max-characters", "100") as service:
        yield service.url


@pytest.fixture
def send(url):
    def post(name, content, memory=None, **form):
        files = {"file": (name, content)} | ({"memory": memory} if memory else {})
        return requests.post(f"{url}/translate_file", FORM | form, files=files, timeout=60)

    return post


def downloaded(response, key="translatedFileUrl"):
    return requests.get(response.json()[key]).content


def test_a_corrected_sheet_changes_its_own_request_and_no_other(send):
    leaflet = word_file(ENGLISH, "привет")
    first = send("leaflet.docx", leaflet)
    assert paragraphs_of(downloaded(first)) == [HAUSA, "привет"]
    assert (first.json()["translated"], len(first.json()["left"])) == (1, 1)

    sheet = ("a.xlsx", corrected(downloaded(first, "reviewSheetUrl"), ENGLISH, "an gyara"))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda x: send("leaflet.docx", leaflet, x), [sheet, None] * 2))
    answers.append(send("leaflet.docx", leaflet))
    found = [(paragraphs_of(downloaded(each))[0], each.json()["approved"]) for each in answers]
    assert found == [("an gyara", 1), (HAUSA, 0)] * 2 + [(HAUSA, 0)]


def test_a_sheet_that_nobody_corrected_changes_nothing(send):
    sheet = downloaded(send("a.txt", ENGLISH), "reviewSheetUrl")
    again = send("a.txt", ENGLISH, ("a.xlsx", sheet))
    assert (downloaded(again).decode(), again.json()["approved"]) == (HAUSA, 0)


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        ("../../a.txt", "a.ha.txt"),
        ('<b a="{1}">; ƙ #?%.html', '<b a="{1}">; ƙ #?%.ha.html'),
        ("ƙ" * 300 + ".txt", "ƙ" * 100 + ".ha.txt"),
        ("..", "document.ha"),
    ],
    ids=["folders", "markup", "long", "dots"],
)
def test_a_file_comes_back_under_its_name_and_is_never_shown_as_a_page(send, sent, name):
    response = requests.get(send(sent, ENGLISH).json()["translatedFileUrl"])
    (header := Message())["Content-Disposition"] = response.headers["Content-Disposition"]
    assert (header.get_content_disposition(), header.get_filename()) == ("attachment", name)
    assert (response.headers["Content-Type"], response.text) == ("application/octet-stream", HAUSA)


def test_the_language_is_detected_and_a_column_can_be_named(send):
    assert downloaded(send("a.txt", HAUSA, source="auto", target="en")).decode() == ENGLISH
    table = f"id,words\n1,{ENGLISH}\n"
    assert downloaded(send("a.csv", table, column="B")).decode().endswith(f"{ENGLISH},{HAUSA}\n")


@pytest.mark.parametrize(
    ("name", "content", "memory", "status", "message"),
    [
        ("a.exe", "dog", None, 400, "a.exe: .exe files cannot be translated"),
        ("a.docx", "dog", None, 400, "a.docx is damaged"),
        ("a.txt", b"caf\xe9 dog", None, 400, "a.txt, line 1 .* “encoding”"),
        ("a.txt", "dog", ("b.csv", "en,ha"), 400, "b.csv is not a review sheet"),
        ("a.txt", "dog", ("b.xlsx", zipped({"a": ""})), 400, "b.xlsx "),
        ("a.txt", "dog " * 600, None, 413, "a document may have up to 2,000 characters"),
        ("a.txt", "a\n" * (3 << 20), None, 413, "a document may hold"),
        ("a.docx", zipped({"a": bytes(51 << 20)}), None, 413, "a document may hold"),
        (None, "dog", None, 400, "file: send a file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_upload_is_told_why(send, name, content, memory, status, message):
    response = send(name, content, memory)
    assert response.status_code == status
    assert re.match(message, response.json()["error"])


def test_downloads_are_dropped_when_they_are_old_or_too_many(monkeypatch):
    monkeypatch.setattr("teachback.serving.downloads.MOST_BYTES", 5)
    monkeypatch.setattr("teachback.serving.downloads.SECONDS_KEPT", 0)

    async def is_kept(downloads, path):
        request = make_mocked_request("GET", path, match_info={"token": path.split("/")[2]})
        try:
            return bool(await downloads.send(request))
        except web.HTTPNotFound:
            return False

    async def story():
        downloads = Downloads()
        paths = [downloads.add("a", b"12") for _ in range(3)]
        assert [await is_kept(downloads, each) for each in paths] == [False, True, True]
        await asyncio.sleep(0.01)
        assert not await is_kept(downloads, paths[2])

    asyncio.run(story())


@pytest.mark.parametrize("key", [None, "", "wrong", "ƙ"])
def test_nothing_is_translated_without_the_key(url, send, key):
    query = FORM | {"q": ENGLISH, "api_key": key}
    refused = [requests.post(f"{url}/{each}", json=query) for each in ("translate", "detect")]
    refused.append(send("a.txt", ENGLISH, api_key=key))
    assert [(x.status_code, "api_key" in x.json()["error"]) for x in refused] == [(403, True)] * 3


@pytest.mark.parametrize(
    ("flags", "status"),
    [("", 200), ("--host 0.0.0.0", 403), ("--allow-origin *", 403), ("--host :: --no-key", 200)],
)
def test_a_service_that_others_can_reach_makes_a_key(export, monkeypatch, capsys, flags, status):
    async def on_loopback(app, host, port, announce):
        announce("http://server")
        key = "".join(re.findall("#key=(.+)", capsys.readouterr().err))
        async with TestClient(TestServer(app, host="127.0.0.1")) as client:
            forms = (FORM | {"q": ENGLISH, "api_key": each} for each in ("", key))
            assert [(await client.post("/translate", data=x)).status for x in forms] == [
                status,
                200,
            ]

    monkeypatch.setattr("teachback.cli.systems.serve._until_stopped", on_loopback)
    assert main(["serve", "--model", str(export), "--threads", "1", *flags.split()]) == 0


@pytest.mark.parametrize(
    ("key", "flags", "message"),
    [
        (" \n", "", "is empty"),
        (KEY, "--no-key", "contradicts"),
        (KEY, "--allow-origin example.org", "is like https://example.org"),
    ],
)
def test_unclear_access_is_refused(monkeypatch, capsys, key, flags, message):
    monkeypatch.setenv("TEACHBACK_API_KEY", key)
    assert main(["serve", "--model", "absent", *flags.split()]) == 1
    assert message in capsys.readouterr().err


def test_only_the_allowed_origin_may_read_answers_and_errors(url):
    def ask(method, origin, **headers):
        response = requests.request(
            method, f"{url}/translate", headers={"Origin": origin} | headers
        )
        return response.status_code, response.headers.get("Access-Control-Allow-Origin")

    assert ask("OPTIONS", SITE) == (204, SITE)
    assert ask("POST", SITE, Host="intranet.example.org") == (400, SITE)
    assert ask("OPTIONS", f"{SITE}.example.com") == (403, None)
