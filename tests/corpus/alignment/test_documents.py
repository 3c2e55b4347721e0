import random

import pytest

from support import toy
from support.parallel_texts import read_bitext, sentence_pairs, sides_of, write_page, write_word
from teachback.errors import UserError


def damaged(rows, seed):
    """A tenth of the second side's sentences are deleted, merged or inserted."""
    rng, rows, second, truth = random.Random(seed), iter(rows), [], []
    strangers = (text for _, text in sentence_pairs(400, seed=f"{seed} inserted"))
    for row in rows:
        change = rng.choice(["delete", "merge", "insert"]) if rng.random() < 0.1 else None
        if change == "insert":
            second.append(next(strangers))
        elif change == "merge" and (more := next(rows, None)):
            row = (f"{row[0]} {more[0]}", f"{row[1][:-1]}, {more[1].lower()}")
        if change != "delete":
            second.append(row[1])
            truth.append(row)
    return second, truth


@pytest.mark.parametrize(("documents", "sentences"), [(15, 40), (1, 2300)])
def test_sentences_are_paired_and_every_other_is_listed(tmp_path, documents, sentences):
    truth, written = [], [[], []]
    for number in range(documents):
        rows = sentence_pairs(sentences, seed=number)
        second, true = damaged(rows, number)
        truth += true
        for side, (language, lines) in enumerate([("en", sides_of(rows)[0]), ("ha", second)]):
            write_page(tmp_path / language / f"{number:02}.html", lines)
            written[side] += lines
    read = read_bitext(tmp_path)
    right = len(set(read.pairs) & set(truth))
    assert right >= 0.97 * len(read.pairs)
    assert right >= 0.9 * len(truth)
    for side, lines in enumerate(written):
        assert " ".join(x.texts[side] for x in read.segments if x.texts[side]) == " ".join(lines)
    assert read.notes == []


def test_words_align_sentences_that_are_all_as_long(tmp_path):
    rows = sentence_pairs(400, shortest=10, longest=10)
    first, second = sides_of(rows)
    write_page(tmp_path / "en/a.html", first)
    write_page(tmp_path / "ha/a.html", second[:300] + second[301:])
    assert read_bitext(tmp_path).pairs == rows[:300] + rows[301:]


def test_a_preface_on_one_side_is_dropped_with_its_place(tmp_path):
    rows, preface = sentence_pairs(150), sides_of(sentence_pairs(120, seed=1))[1]
    write_word(tmp_path / "en/book.docx", sides_of(rows)[0])
    write_word(tmp_path / "ha/book.docx", preface + sides_of(rows)[1])
    read = read_bitext(tmp_path)
    assert read.pairs == rows
    assert [x[1:] for x in read.dropped] == [("no counterpart", "", text) for text in preface]
    assert read.dropped[3][0] == "en/book.docx, document, paragraph 2 (ha)"


def test_files_pair_whatever_their_suffix_case_or_language_and_the_rest_are_named(tmp_path):
    names = [
        ("2024/Report-en.html", "2024/report (Hausa).txt"),
        ("2025/Report-en.html", "2025/report_ha.html"),
        ("wrong.html", "wrong.html"),
    ]
    rows = [sentence_pairs(90, seed) for seed in range(4)]
    for (one, other), first, second in zip(names, rows, [*rows[:2], rows[3]], strict=False):
        write_page(tmp_path / "en" / one, sides_of(first)[0])
        write = toy.write if other.endswith(".txt") else write_page
        write(tmp_path / "ha" / other, sides_of(second)[1])
    write_page(tmp_path / "en/alone.html", ["Nobody has translated this."])
    read = read_bitext(tmp_path)
    assert read.pairs == rows[0] + rows[1]
    assert ("no counterpart", "Nobody has translated this.", "") in [x[1:] for x in read.dropped]
    assert "no file of the same name as alone.html" in read.notes[0]
    assert "a sure translation in wrong.html;" in read.notes[1]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("en/a.html en/b.html ha/c.html", "do not pair up by name"),
        ("en/a.html en/a.htm ha/a.html", "a.htm and a.html would pair with the same file"),
        ("en/a.html en/b.csv ha/a.html ha/b.csv", "b.csv is csv, among documents"),
    ],
)
def test_folders_that_cannot_be_paired_are_refused(tmp_path, names, cause):
    for name in names.split():
        write_page(tmp_path / name, ["Some text."])
    with pytest.raises(UserError, match=cause):
        read_bitext(tmp_path)


def test_plain_text_is_aligned_by_sentence_if_it_is_said_to_be_prose(tmp_path):
    rows = sentence_pairs(60)
    first, second = sides_of(rows)
    toy.write(tmp_path / "en/a.txt", [" ".join(first)])
    toy.write(tmp_path / "ha/a.txt", [" ".join(second[:20]), " ".join(second[21:])])
    assert read_bitext(tmp_path, format="prose").pairs == rows[:20] + rows[21:]


def test_documents_are_no_test_set(tmp_path):
    for language in ("en", "ha"):
        write_page(tmp_path / language / "a.html", ["Some text."])
    with pytest.raises(UserError, match=r"a\.html is a document, and a dev or test set"):
        read_bitext(tmp_path, aligns=False)
