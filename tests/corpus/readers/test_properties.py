"""Whatever the text, every format gives it back aligned, and a vocabulary gives it back whole."""

import csv
import io
import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reading import put, read
from teachback.config.data import Filters
from teachback.corpus.filters.cleaning import Account, Cleaner
from teachback.corpus.filters.rules import quality_filters
from teachback.corpus.normalisation import matching_key, normalise
from teachback.corpus.readers.segments import Segment

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TROUBLE = [*'"",;|\t\n\r <>&\\\'\x85\u2028\u200c\xa0aɗ\u09df\u0301🙂', "NA", "</s>", '""']
awkward = st.lists(st.sampled_from(TROUBLE), max_size=8).map("".join)
any_text = st.text(st.characters(exclude_categories=["Cs"]), max_size=30) | awkward


def numbered(sides):
    """Each side ends or begins with its row's number, so a shift or a merge shows."""
    return [("one", "ɗaya")] + [(f"{a}row {n}", f"layi {n}{b}") for n, (a, b) in enumerate(sides)]


def as_moses(folder, rows):
    return [
        put(folder, name, "".join(text.replace("\n", " ") + "\n" for text in side))
        for name, side in zip(("t.en", "t.ha"), zip(*rows, strict=True), strict=True)
    ]


def as_quoted(delimiter, suffix):
    def write(folder, rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([("en", "ha"), *rows])
        return [put(folder, f"t.{suffix}", text.getvalue())]

    return write


def as_crawled_tsv(folder, rows):
    lines = ("\t".join(" ".join(text.split()) for text in row) + "\n" for row in rows)
    return [put(folder, "t.tsv", "".join(lines))]


def as_jsonl(folder, rows):
    lines = (json.dumps({"en": en, "ha": ha}, ensure_ascii=False) + "\n" for en, ha in rows)
    return [put(folder, "t.jsonl", "".join(lines))]


def as_tmx(folder, rows):
    unit = '<tu><tuv lang="en"><seg>{}</seg></tuv><tuv lang="ha"><seg>{}</seg></tuv></tu>'
    units = "".join(unit.format(*map(escape, row)) for row in rows)
    return [put(folder, "t.tmx", f"<tmx><body>{units}</body></tmx>")]


WRITERS = {
    "moses": as_moses,
    "csv": as_quoted(",", "csv"),
    "csv with semicolons": as_quoted(";", "csv"),
    "quoted tsv": as_quoted("\t", "tsv"),
    "crawled tsv": as_crawled_tsv,
    "jsonl": as_jsonl,
    "tmx": as_tmx,
}


@pytest.mark.parametrize("format", WRITERS)
@seeded
@given(st.lists(st.tuples(awkward, awkward), max_size=6).map(numbered))
def test_rows_come_back_aligned_and_whole(format, rows):
    with TemporaryDirectory() as folder:
        found = read(*WRITERS[format](Path(folder), rows)).rows
    assert found == [tuple(map(normalise, row)) for row in rows]


@seeded
@given(st.lists(st.tuples(any_text, any_text), max_size=20))
def test_cleaning_accounts_for_every_row_and_shifts_none(rows):
    rows, account = rows + rows[:3], Account()
    segments = [Segment(row, "line", number) for number, row in enumerate(rows)]
    kept = list(Cleaner(partial(quality_filters, Filters(), ["en", "ha"])).clean(segments, account))
    in_order = dict.fromkeys(tuple(map(normalise, row)) for row in rows)
    assert kept == [row for row in in_order if row in kept]
    assert (account.read, account.kept) == (len(rows), len(kept))


@seeded
@given(any_text)
def test_text_survives_a_vocabulary(vocabulary, text):
    (tokens,) = vocabulary.encode([text])
    assert vocabulary.decode(tokens) == normalise(text)


@seeded
@given(any_text)
def test_normalised_text_is_one_line_that_stays_as_it_is(text):
    normalised = normalise(text)
    assert normalise(normalised) == normalised == " ".join(normalised.split())
    assert matching_key(normalised) == matching_key(text)
