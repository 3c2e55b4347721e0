"""Sources by name, through the hub's own client and mtdata's own command, from local servers."""

import hashlib
import json
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest

from support.tracking import Workspace
from support.workspaces import edit_params, make_workspace, prepared, run_without_dvc
from teachback.errors import UserError

TRAIN = "data.pairs.en-ha.train"
OLD, NEW = "a" * 40, "b" * 40
ROWS = [('"good morning', "ina kwana"), ("thank you", "na gode"), ("water", "ruwa")]


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path / "workspace", changes={"language_id.default": "none"})


def bitext(folder):
    run_without_dvc(folder, "prepare-en-ha")
    return prepared(folder, "en-ha")


class Hub(BaseHTTPRequestHandler):
    """One dataset, org/news. `commits` has the files of each, and the last is `main`."""

    def do_GET(self):
        commits = self.server.commits
        match urlsplit(self.path).path.split("/")[1:]:
            case ["api", "datasets", "org", "news", "revision", name] if name in ("main", *commits):
                commit = list(commits)[-1] if name == "main" else name
                self._reply(200, json.dumps({"id": "org/news", "sha": commit}).encode())
            case ["api", "datasets", "org", "news", "tree", commit]:
                listed = [
                    {"type": "file", "path": path, "size": len(x), "oid": self._oid(x)}
                    for path, x in commits[commit].items()
                ]
                self._reply(200, json.dumps(listed).encode())
            case ["datasets", "org", "news", "resolve", commit, *path]:
                self._reply(200, commits[commit]["/".join(path)], commit)
            case _:
                self._reply(404, b"")

    def do_HEAD(self):
        self.do_GET()

    def _oid(self, content):
        return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()

    def _reply(self, status, content, commit=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{self._oid(content)}"')
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


def records(rows):
    return "".join(json.dumps({"translation": {"en": x, "ha": y}}) + "\n" for x, y in rows).encode()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        files = {"train-0": ROWS[:1], "train-1": ROWS[1:], "test-0": [("no", "a'a")]}
        server.commits = {OLD: {f"en-ha/{x}.jsonl": records(rows) for x, rows in files.items()}}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_hub_dataset_stays_at_the_commit_that_was_first_fetched(folder, hub, tmp_path):
    edit_params(folder, {TRAIN: (address := "hf://datasets/org/news/en-ha/train-*.jsonl")})
    assert bitext(folder) == ROWS

    hub.commits[NEW] = {"en-ha/train-0.jsonl": records(ROWS[2:])}
    shutil.rmtree(tmp_path / "hub")  # as on another machine
    assert bitext(folder) == ROWS

    assert NEW in Workspace(folder, {}).teachback("pin", address)
    assert bitext(folder) == ROWS[2:]
    edit_params(folder, {TRAIN: f"hf://datasets/org/news@{OLD}/en-ha/train-1.jsonl"})
    assert bitext(folder) == ROWS[1:]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://datasets/org/news", "with its files"),
        ("hf://datasets/org/news/../../x", "with its files"),
        ("hf://datasets/org/news/en-zu/*.jsonl", "matches no file"),
        ("hf://datasets/org/other/a.tsv", "cannot download"),
        ("mtdata:news", "lists the names"),
    ],
)
def test_a_wrong_name_is_explained(folder, hub, address, message):
    edit_params(folder, {TRAIN: address})
    with pytest.raises(UserError, match=message):
        bitext(folder)


def test_a_file_on_a_dvc_remote_is_pinned_like_any_download(folder, tmp_path):
    (incoming := tmp_path / "store/incoming").mkdir(parents=True)
    (incoming / "en-ha.tsv").write_text("".join(f"{en}\t{ha}\n" for en, ha in ROWS))
    with (folder / ".dvc/config").open("a") as config:
        config.write(f"['remote \"store\"']\n url = {incoming.parent}\n")
    edit_params(folder, {TRAIN: "remote://store/incoming/en-ha.tsv"})

    assert bitext(folder) == ROWS
    assert "remote://store/incoming/en-ha.tsv" in (folder / "sources.lock").read_text()
    for address, message in {
        "remote://store": "like remote://store/",
        "remote://store/incoming": "is a folder",
        "remote://store/incoming/en-zu.tsv": "could not fetch .*does not exist",
        "remote://other/en-ha.tsv": "could not fetch .*other",
    }.items():
        edit_params(folder, {TRAIN: address})
        with pytest.raises(UserError, match=message):
            bitext(folder)


# Indexing all that mtdata knows takes minutes, so its cache gets an index of only these.
MAKE_INDEX = """
import pickle, sys, mtdata
from mtdata.index import Entry, Index
index = Index()
index.add_entry(Entry("Local-news-1-hau-eng", sys.argv[1] + "/news.tsv"))
index.add_entry(Entry("Local-news-1-hau", sys.argv[1] + "/news.txt"))
mtdata.cached_index_file.write_bytes(pickle.dumps(index))
"""


@pytest.mark.skipif(not shutil.which("mtdata"), reason="needs mtdata on PATH")
def test_a_corpus_of_mtdata_is_read_by_its_languages_and_pinned(folder, server, monkeypatch):
    (cache := folder.parent / "mtdata").mkdir()
    monkeypatch.setenv("MTDATA", str(cache))
    its_python = Path(shutil.which("mtdata")).resolve().with_name("python")
    subprocess.run([its_python, "-c", MAKE_INDEX, server.url], check=True)
    server.files["/news.tsv"] = "".join(f"{ha}\t{en}\n" for en, ha in ROWS).encode()
    server.files["/news.txt"] = "ƙarami ne\n".encode()
    names = {TRAIN: "mtdata:Local-news-1-hau-eng", "data.monolingual.ha": "mtdata:Local-news-1-hau"}
    edit_params(folder, names)

    assert bitext(folder) == ROWS
    run_without_dvc(folder, "prepare-ha")
    assert prepared(folder, "ha") == [("ƙarami ne",)]

    server.files["/news.tsv"] += b"kare\tdog\n"
    shutil.rmtree(next(path for path in cache.iterdir() if path.is_dir()))
    with pytest.raises(UserError, match="has changed since it was first fetched"):
        bitext(folder)
    edit_params(folder, {TRAIN: "mtdata:Local-other-1-hau-eng"})
    with pytest.raises(UserError, match="mtdata could not fetch Local-other-1-hau-eng"):
        bitext(folder)
