"""Which lines a reviewer sees first."""

from python_calamine import CalamineWorkbook

from support.models import EN_HA
from teachback.serving.review_sheet import write_review_sheet
from teachback.translation.text.confidence import weigh
from teachback.translation.text.flags import Flag
from teachback.translation.text.translator import Translation

SOURCE, GOOD = "The red dog sees the old bird.", "Wannan ja kare gani tsoho tsuntsu."


def test_flagged_lines_come_first_and_then_the_least_sure(tmp_path):
    lines = {"sure": (0.9, ()), "unsure": (0.2, ()), "unit": (0.95, (Flag.UNIT,))}
    lines["loop"] = (0.5, (Flag.LOOP,))
    translated = [("", Translation(text, "x", *rest, ())) for text, rest in lines.items()]

    write_review_sheet(translated, EN_HA, tmp_path / "sheet.xlsx")

    _, *rows = CalamineWorkbook.from_path(tmp_path / "sheet.xlsx").get_sheet_by_index(0).to_python()
    assert [row[0] for row in rows] == ["loop", "unit", "unsure", "sure"]


def test_a_short_or_repetitive_translation_is_doubted_however_sure_the_model_is():
    good = weigh(SOURCE, GOOD, 0.2).confidence
    assert 0 < weigh(SOURCE, GOOD, 0.6).confidence < good < 1
    assert weigh(SOURCE, "Ja .", 0.1).confidence < good
    assert weigh(SOURCE, "Ja kare gani ja kare gani ja kare gani.", 0.1).confidence < good
