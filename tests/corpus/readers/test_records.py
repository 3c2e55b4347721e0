import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from support.reading import ROWS, put, read
from teachback.errors import UserError


@pytest.fixture(params=["jsonl", "parquet", "arrow", "feather"])
def write(request, tmp_path):
    def write(records):
        path = tmp_path / f"t.{request.param}"
        if request.param == "parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path, row_group_size=2)
            return path
        if request.param != "jsonl":
            table = pyarrow.Table.from_pylist(records)
            new = pyarrow.ipc.new_stream if request.param == "arrow" else pyarrow.ipc.new_file
            with new(path, table.schema) as writer:
                writer.write_table(table, max_chunksize=2)
            return path
        return put(tmp_path, path.name, "".join(json.dumps(each) + "\n" for each in records))

    return write


@pytest.mark.parametrize(
    "record",
    [
        lambda en, ha: {"hau": ha, "eng": en + "\n", "score": 0.9},
        lambda en, ha: {"id": 1, "translation": {"en": en, "fr": "oui", "ha": ha}},
        lambda en, ha: {"source": en, "target": ha},
    ],
)
def test_flat_and_nested_records_are_read(write, record):
    assert read(write([record(*row) for row in ROWS])).rows == ROWS


def test_a_null_side_is_counted(write):
    result = read(write([{"en": "one", "ha": None}, {"en": "two", "ha": "biyu"}]))
    assert (result.rows, result.faults) == ([("two", "biyu")], [("missing a side", 1)])


def test_keys_are_never_taken_by_position(write):
    path = write([{"a": "ɗaya", "b": "one"}])
    with pytest.raises(UserError, match="1: 'a'; 2: 'b'"):
        read(path)
    assert read(path, columns={"en": "b", "ha": "a"}).rows == [("one", "ɗaya")]


def test_a_misnamed_or_compressed_file_is_told_by_its_content(write, tmp_path):
    content = write([{"en": "one", "ha": "ɗaya"}]).read_bytes()
    assert read(put(tmp_path, "download", gzip.compress(content))).rows == [("one", "ɗaya")]


def test_a_file_that_is_cut_short_is_refused(write, tmp_path):
    path = write([{"en": "one", "ha": "ɗaya"}])
    with pytest.raises(UserError, match=path.name):
        read(put(tmp_path, path.name, path.read_bytes()[:-9]))


def test_an_array_with_an_object_on_each_line_is_read(tmp_path):
    text = '[\n{"en": "one", "ha": "ɗaya"},\n{"en": "two", "ha": "biyu"}\n]\n'
    assert read(put(tmp_path, "t.json", text)).rows == [("one", "ɗaya"), ("two", "biyu")]


def test_a_broken_line_is_counted_and_the_rest_survive(tmp_path):
    lines = [
        '{"en": "one", "ha": 1.50}',
        '{"en": "tw',
        "[" * 100_000,
        '{"en": "a\\ud800", "ha": "b"}',
    ]
    result = read(put(tmp_path, "t.jsonl", "\n".join(lines)))
    assert result.rows == [("one", "1.50"), ("a", "b")]
    assert result.faults == [("malformed", 2), ("malformed", 3)]


def test_a_key_is_not_believed_against_its_values(write):
    path = write([{"id": number, "text": text} for number, text in enumerate(["satu", "dua"])])
    assert read(path, languages=["id"]).rows == [("satu",), ("dua",)]
