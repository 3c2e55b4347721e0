import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import openpyxl
import pytest

from support import toy
from support.reading import put, read
from teachback.config.sources import Limits
from teachback.corpus.readers.documents import zstd
from teachback.errors import UserError

ROWS = toy.rows(["en", "ha"], 300, seed=1)
TSV = "".join(f"{en}\t{ha}\n" for en, ha in ROWS).encode()
COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.fixture(params=["zip", "tar", "tar.gz"])
def pack(request, tmp_path):
    def pack(members):
        path = tmp_path / f"t.{request.param}"
        if request.param == "zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in members.items():
                    archive.writestr(name, content)
            return path
        with tarfile.open(path, "w:gz" if "gz" in request.param else "w") as archive:
            for name, content in members.items():
                (member := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return path

    return pack


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_of_a_compressed_file_is_read(tmp_path, suffix):
    content = COMPRESSORS[suffix].compress(TSV) * 2
    assert read(put(tmp_path, f"t.tsv.{suffix}", content)).rows == ROWS * 2


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("lost_bytes", [3, 500])
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, lost_bytes):
    content = COMPRESSORS[suffix].compress(TSV)[:-lost_bytes]
    with pytest.raises(UserError, match=rf"t\.tsv\.{suffix} is cut short"):
        read(put(tmp_path, f"t.tsv.{suffix}", content))


def test_an_archives_only_corpus_needs_no_naming(pack):
    members = {"README.md": b"hi", "__MACOSX/._a.tsv": b"\0", "data/a.tsv.gz": gzip.compress(TSV)}
    assert read(pack(members)).rows == ROWS


def test_line_aligned_members_are_found_by_their_suffixes(pack):
    members = {"X.en-ha.ha": b"uku\n", "X.en-ha.en": b"three\n", "X.en-ha.ids": b"1\n"}
    assert read(pack(members)).rows == [("three", "uku")]


def test_members_are_chosen_by_name_or_glob(pack):
    path = pack({"b.tsv": b"two\tbiyu\n", "a.tsv": b"three\tuku\n", "c.csv": b"x,y\n"})
    with pytest.raises(UserError, match=r"has b\.tsv, a\.tsv, c\.csv; choose with `member`"):
        read(path)
    with pytest.raises(UserError, match=r"has no member d\.tsv; it has b\.tsv"):
        read(path, member="d.tsv")
    assert read(path, member="b.tsv").rows == [("two", "biyu")]
    assert read(path, member="*.tsv").rows == [("three", "uku"), ("two", "biyu")]


def test_a_truncated_archive_is_refused(pack, tmp_path):
    path = pack({"a.tsv": TSV})
    with pytest.raises(UserError, match="is cut short"):
        read(put(tmp_path, path.name, path.read_bytes()[: path.stat().st_size // 2]))


def test_an_archive_that_lost_bytes_in_the_middle_is_refused(pack, tmp_path):
    content = (path := pack({"a.tsv": TSV})).read_bytes()
    with pytest.raises(UserError, match=path.name):
        read(put(tmp_path, path.name, content[:100] + content[140:]))


def test_a_members_name_never_decides_where_anything_is_written(pack, tmp_path):
    target = tmp_path / "escaped.tsv"
    path = pack({str(target): TSV, f"../../../../../../..{target}": TSV})
    assert read(path, member="*.tsv").rows == ROWS * 2
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    with tarfile.open(path := tmp_path / "t.tar", "w") as archive:
        link = tarfile.TarInfo("a.tsv")
        link.type, link.linkname = tarfile.SYMTYPE, str(put(tmp_path, "other.tsv", TSV))
        archive.addfile(link)
    with pytest.raises(UserError, match="has no files"):
        read(path)


@pytest.mark.parametrize("suffix", [*COMPRESSORS, "zip", "xlsx"])
def test_expansion_is_limited(tmp_path, suffix):
    path, content = tmp_path / f"t.{suffix}", b"a" * 20_000_000
    if suffix in COMPRESSORS:
        path.write_bytes(COMPRESSORS[suffix].compress(content))
    else:
        if suffix == "xlsx":
            openpyxl.Workbook().save(path)
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", content)
    with pytest.raises(UserError, match=r"over 200 times its size.*data\.limits\.expansion"):
        read(path, languages=["en"], limits=Limits(line_characters=10**9))
