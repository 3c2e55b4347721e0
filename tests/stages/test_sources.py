"""Paths, globs and URLs, from params.yaml to prepared text."""

import gzip
import hashlib
import io
import zipfile

import pytest

from support import toy
from support.reading import put
from support.workspaces import (
    checked,
    edit_params,
    facts,
    make_workspace,
    prepared,
    run_without_dvc,
)
from teachback.errors import UserError

TRAIN = "data.pairs.en-ha.train"


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path / "workspace", changes={"language_id.default": "none"})


def prepare(folder, sources):
    edit_params(folder, {TRAIN: sources})
    run_without_dvc(folder, "prepare-en-ha")
    return prepared(folder, "en-ha")


def test_sources_of_every_kind_are_joined_and_each_gets_its_own_account(folder, server):
    server.files["/crawl.tsv.gz"] = gzip.compress("one\tɗaya\ntwo\tbiyu\nt\th\tree\n".encode())
    put(folder, "sheet.csv", "Hausa;English\nbiyu;two\nuku;three\n")
    put(folder, "english", "four\n")
    put(folder, "hausa", "huɗu\n".encode("utf-16-le"))
    files = {"en": "english", "ha": {"path": "hausa", "encoding": "utf-16-le"}}

    rows = prepare(folder, [f"{server.url}/crawl.tsv.gz", "sheet.csv", {"files": files}])

    assert rows == [("one", "ɗaya"), ("two", "biyu"), ("three", "uku"), ("four", "huɗu")]
    accounts = facts(folder, "prepare-en-ha")["sources"]
    assert [(each["read"], each["kept"], each["dropped"]) for each in accounts.values()] == [
        (3, 2, {"malformed": 1}),
        (2, 1, {"duplicate": 1}),
        (1, 1, {}),
    ]
    assert accounts[f"{TRAIN}, source 1"]["examples"] == {
        "malformed": [{"place": "crawl.tsv.gz, line 3", "text": ["t", "h", "ree"]}]
    }


def test_a_glob_pairs_files_by_name_wherever_the_language_stands(folder):
    files = {"a/en.z": "one", "a/ha.z": "ɗaya", "a/f.en": "two", "a/f.ha": "biyu"}
    for name, text in files.items():
        toy.write(folder / "parts" / name, [text])
    assert set(prepare(folder, "parts/**/*{lang}*")) == {("one", "ɗaya"), ("two", "biyu")}

    (folder / "parts/a/f.ha").rename(folder / "parts/a/g.ha")
    with pytest.raises(UserError, match=r"do not pair up by name: .*f\.en.*g\.ha"):
        prepare(folder, "parts/**/*{lang}*")


def test_a_name_with_brackets_is_not_a_glob(folder):
    put(folder, "a[1].tsv", "one\tɗaya\n")
    assert prepare(folder, "a[1].tsv") == [("one", "ɗaya")]


def test_an_archive_that_several_sources_name_is_downloaded_once(folder, server):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in {"a.en": "one", "a.ha": "ɗaya", "b.en": "two", "b.ha": "biyu"}.items():
            archive.writestr(name, text)
    server.files["/get?id=../7"] = content.getvalue()
    source = {
        "path": f"{server.url}/get?id=../7",
        "md5": hashlib.md5(content.getvalue()).hexdigest(),
    }

    rows = prepare(folder, [source | {"member": "a.{lang}"}, source | {"member": "b.{lang}"}])

    assert rows == [("one", "ɗaya"), ("two", "biyu")]
    assert len(server.ranges) == 1


@pytest.mark.parametrize(
    ("content", "checksum", "cause"),
    [
        (b"one\ttwo\n", {"sha256": "0" * 64}, "has sha256"),
        (b"<!doctype html><html>Sign in</html>", {}, "is a web page"),
        (b"", {}, "is empty"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(folder, server, content, checksum, cause):
    server.files["/a.tsv"] = content
    source = {"path": f"{server.url}/a.tsv"}
    with pytest.raises(UserError, match=rf"/a\.tsv {cause}"):
        prepare(folder, source | checksum)
    assert not list(folder.glob("outputs/raw/en-ha-train/*"))

    server.files["/a.tsv"] = b"three\tuku\n"
    assert prepare(folder, source) == [("three", "uku")]


def test_a_fault_late_in_a_source_leaves_no_partial_output(folder):
    for language, count in (("en", 5000), ("ha", 4999)):
        toy.write(folder / language / "train.txt", toy.lines(language, count, seed=1))
    with pytest.raises(UserError, match=rf"{TRAIN}: en/train\.txt has 5,000 lines in en but 4,999"):
        prepare(folder, "{lang}/train.txt")
    assert not list(folder.glob("outputs/corpora/bitext/*"))
    assert not list(folder.glob(".teachback/local/scratch/*"))


def test_the_users_files_are_never_changed(folder):
    def state():
        files = (path for path in (folder / "corpus").rglob("*"))
        return {p: (p.stat().st_mode, p.stat().st_mtime_ns, p.stat().st_nlink) for p in files}

    before = state()
    run_without_dvc(folder, "report-data")
    assert state() == before


def test_an_unknown_address_leaves_the_graph_whole_and_says_what_is_needed(folder):
    stages = list(checked(folder).stages)
    edit_params(folder, {"data.monolingual.ha": {"missing": "news text"}})
    graph = checked(folder)
    assert list(graph.stages) == stages
    assert graph.blockers == [
        "data.monolingual.ha needs a path or URL in place of `missing`: news text"
    ]
