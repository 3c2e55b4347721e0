"""Whatever the text, every format gives it back aligned, and a vocabulary gives it back whole."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.mutation import FUZZ
from support.reading import put, read
from support.writing import OTHERS, PACKINGS, TABLES
from teachback.config.data import Filters
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.rules import quality_filters
from teachback.corpus.normalisation import for_training, matching_key, normalise
from teachback.corpus.readers.segments import BLANK, HEADING, Segment
from teachback.errors import UserError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40 * FUZZ)
TROUBLE = [*'"",;|\t\n\r <>&\\\'\x85\u2028\u200c\xa0aɗ\u09df\u0301🙂', "NA", "</s>", '""']
awkward = st.lists(st.sampled_from(TROUBLE), max_size=8).map("".join)
any_text = st.text(st.characters(exclude_categories=["Cs"]), max_size=30) | awkward


def numbered(sides):
    """Each side ends or begins with its row's number, so a shift or a merge shows."""
    return [("one", "ɗaya")] + [(f"{a}row {n}", f"layi {n}{b}") for n, (a, b) in enumerate(sides)]


some_rows = st.lists(st.tuples(awkward, awkward), max_size=6).map(numbered)
packings = st.sampled_from(list(PACKINGS))
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


def read_back(name, content, packing="", encoding="utf-8"):
    content = content.encode(encoding) if isinstance(content, str) else content
    with TemporaryDirectory() as folder:
        return read(put(Path(folder), name + packing, PACKINGS[packing](name, content)))


def normalised(rows):
    return [tuple(map(normalise, row)) for row in rows]


@seeded
@given(some_rows)
def test_line_aligned_files_come_back_aligned_and_whole(rows):
    with TemporaryDirectory() as folder:
        sides = [
            put(Path(folder), name, "".join(text.replace("\n", " ") + "\n" for text in side))
            for name, side in zip(("t.en", "t.ha"), zip(*rows, strict=True), strict=True)
        ]
        assert read(*sides).rows == normalised(rows)


@pytest.mark.parametrize("name", [*TABLES, *OTHERS])
@seeded
@given(some_rows, packings, encodings)
def test_rows_come_back_aligned_and_whole(name, rows, packing, encoding):
    content = TABLES[name]([("en", "ha"), *rows]) if name in TABLES else OTHERS[name](rows)
    assert read_back(name, content, packing, encoding).rows == normalised(rows)


@st.composite
def untidy_tables(draw):
    """The rows, and a table of them with other columns, a title, and empty or repeated rows."""
    rows = draw(some_rows)
    english, hausa = zip(*rows, strict=True)
    headings = draw(st.sampled_from([("en", "ha"), ("English", "hau_Latn"), ("English", "Ours")]))
    others = [
        ("id", *map(str, range(len(rows)))),
        ("source", *["radio"] * len(rows)),
        ("notes", *(f"checked on day {n}" for n in range(len(rows)))),
    ]
    columns = [(headings[0], *english), (headings[1], *hausa)]
    columns += draw(st.lists(st.sampled_from(others), unique=True))
    header, *body = zip(*draw(st.permutations(columns)), strict=True)
    for extra in draw(st.lists(st.sampled_from([(), header]), max_size=2)):
        body.insert(draw(st.integers(1, len(body))), extra)
    title = draw(st.sampled_from([[], [("Our sentences",)], [("Saved", "2024"), ()]]))
    return rows, [*title, header, *body], headings[1] != "Ours"


@pytest.mark.parametrize("name", TABLES)
@seeded
@given(untidy_tables())
def test_an_untidy_table_reads_back_the_same_with_every_row_counted_or_is_refused(name, case):
    rows, table, names_both_languages = case
    try:
        result = read_back(name, TABLES[name](table))
    except UserError:
        assert not names_both_languages
        return
    assert result.rows == normalised(rows)
    counted = [fault for fault, _ in result.faults if fault != BLANK]
    assert counted == [HEADING] * (len(list(filter(None, table))) - 1 - len(rows))


@seeded
@given(st.lists(st.tuples(any_text, any_text), max_size=20))
def test_cleaning_accounts_for_every_row_and_shifts_none(rows):
    rows, account = rows + rows[:3], Account()
    segments = [Segment(row, "line", number) for number, row in enumerate(rows)]
    kept = list(Cleaner(partial(quality_filters, Filters(), ["en", "ha"])).clean(segments, account))
    in_order = dict.fromkeys(tuple(map(for_training, row)) for row in rows)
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
