import pytest

from support.reading import put, read

ROWS = [
    {"id": "1", "en": "The road is closed.", "ha": "An rufe hanyar.", "by": "first team"},
    {"id": "2", "en": "The school opens in May.", "ha": "Ana buɗe makaranta a Mayu.", "by": "a b"},
    {"id": "3", "en": "Bring your card.", "ha": "Kawo katinka.", "by": "first team"},
]
PAIRS = [(row["en"], row["ha"]) for row in ROWS]


def table(folder, header, rows, suffix="tsv"):
    lines = [header, *([row[name] for name in header if name in row] for row in rows)]
    separator = "\t" if suffix == "tsv" else ","
    return read(put(folder, f"pairs.{suffix}", "\n".join(map(separator.join, lines))))


@pytest.mark.parametrize("suffix", ["tsv", "csv"])
@pytest.mark.parametrize("header", ["en ha", "id en ha", "en ha by", "id en ha by", "by ha en id"])
@pytest.mark.parametrize("column", ["en", "ha"])
@pytest.mark.parametrize("breaks", ["\n", "\n\n"])
def test_a_row_with_a_line_break_in_a_cell_is_dropped_whole(
    tmp_path, suffix, header, column, breaks
):
    text = ROWS[1][column]
    broken = ROWS[1] | {column: text[:11] + breaks + text[11:]}
    found = table(tmp_path, header.split(), [ROWS[0], broken, ROWS[2]], suffix)
    assert found.rows == PAIRS[::2]
    assert "malformed" in dict(found.faults)


def test_a_cell_may_break_several_times(tmp_path):
    broken = ROWS[1] | {"ha": ROWS[1]["ha"].replace(" ", "\n")}
    found = table(tmp_path, ["id", "en", "ha", "by"], [ROWS[0], broken, ROWS[2]])
    assert (found.rows, found.faults) == (PAIRS[::2], [("malformed", n) for n in range(3, 8)])


def test_rows_that_only_leave_out_their_last_cell_are_read(tmp_path):
    short = [{"en": en, "ha": ha} for en, ha in PAIRS]  # two of them add up to a whole row
    assert table(tmp_path, ["en", "ha", "by"], short[:2]).rows == PAIRS[:2]
    assert table(tmp_path, ["en", "ha", "by"], [*short, *ROWS]).rows == PAIRS * 2


def test_a_sentence_with_no_translation_costs_its_neighbours_nothing(tmp_path):
    found = table(tmp_path, ["en", "ha"], [ROWS[0], {"en": ROWS[1]["en"]}, ROWS[2]])
    assert (found.rows, found.faults) == (PAIRS[::2], [("missing a side", 3)])


def test_untranslated_rows_are_not_taken_for_each_others_pieces(tmp_path):
    found = table(tmp_path, ["en", "ha"], [ROWS[0] | {"ha": ""}, {"en": ROWS[1]["en"]}, ROWS[2]])
    assert found.faults == [("missing a side", 2), ("missing a side", 3)]
