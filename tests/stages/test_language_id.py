"""The real identifiers, on real languages."""

import hashlib
from itertools import permutations

import pytest

from support import toy
from support.workspaces import edit_params, facts, make_workspace, prepared, run_without_dvc
from teachback.corpus.language_id import identifiers
from teachback.corpus.sources.cldr import generate_phrases
from teachback.errors import UserError

BITEXT = [
    (
        "Children go to school in the morning to learn to read and write.",
        "Yara suna zuwa makaranta da safe domin su koyi karatu da rubutu.",
    ),
    (
        "The farmers were glad because there was much rain this year.",
        "Manoma sun yi farin ciki saboda an samu ruwan sama mai yawa a wannan shekara.",
    ),
    (
        "The government said it would build new roads in the city of Kano.",
        "Gwamnati ta ce za ta gina sabbin hanyoyi a cikin garin Kano.",
    ),
    (
        "I want to go to the market tomorrow to buy rice and beans.",
        "Ina son in je kasuwa gobe domin in sayi shinkafa da wake.",
    ),
]
ENGLISH, HAUSA = map(list, zip(*BITEXT, strict=True))
GERMAN = "Die Kinder gehen jeden Morgen zur Schule und kommen am Abend nach Hause."
# Enough different lines to measure recall on.
LONGER = [tuple(map(" ".join, zip(*rows, strict=True))) for rows in permutations(BITEXT, 3)]


@pytest.fixture
def folder(tmp_path):
    folder = make_workspace(tmp_path, monolingual=["ha"])
    toy.write_part(folder, "en-ha", "train", LONGER)
    return folder


def prepare(folder, lines, **settings):
    toy.write(folder / "corpus/mono/ha.txt", lines)
    edit_params(folder, {f"language_id.{key}": value for key, value in settings.items()})
    run_without_dvc(folder, "prepare-ha")
    return [line for (line,) in prepared(folder, "ha")], facts(folder, "prepare-ha")["dropped"]


@pytest.mark.parametrize("identifier", ["polyglot", "cld2"])
def test_polyglot_and_cld2_drop_planted_lines(folder, identifier):
    kept, dropped = prepare(
        folder, [*HAUSA[:2], ENGLISH[0], GERMAN, *HAUSA[2:]], default=identifier
    )
    assert kept == HAUSA
    assert dropped == {"identified as en": 1, "identified as de": 1}


def test_fasttext_drops_planted_lines(folder):
    def phrases(language):
        found = (line for (line,) in generate_phrases([language], "monolingual", 50))
        return [line for line in dict.fromkeys(found) if len(line.split()) >= 4]

    toy.write_part(folder, "en-ha", "train", list(generate_phrases(["en", "ha"], "train", 300)))
    kept, dropped = prepare(folder, phrases("en")[:3] + phrases("ha"), default="fasttext")
    assert kept == phrases("ha")
    assert dropped == {"identified as en": 3}


def trained_model(folder):
    run_without_dvc(folder, "language-id")
    return (folder / "outputs/models/language-id/fasttext.bin").read_bytes()


def test_fasttext_trains_to_the_same_bytes_every_time(folder):
    assert len({trained_model(folder) for _ in range(3)}) == 1


def test_a_fasttext_model_can_come_from_a_path_or_a_checked_url(folder, server):
    model = server.files["/lid.bin"] = trained_model(folder)
    (folder / "lid.bin").write_bytes(model)
    checked = {"path": f"{server.url}/lid.bin", "sha256": hashlib.sha256(model).hexdigest()}

    for source in ("lid.bin", checked):
        assert (
            prepare(folder, HAUSA + ENGLISH, default="fasttext", fasttext_model=source)[0] == HAUSA
        )
    with pytest.raises(UserError, match="not a fastText model"):
        prepare(folder, HAUSA, fasttext_model="corpus/mono/ha.txt")


def test_by_default_an_identifier_that_knows_every_language_wins_a_tie(folder):
    events = run_without_dvc(folder, "language-id")
    assert "ha: cld2 (recall on its bitext: cld2 100.0%, fasttext 100.0%)" in events.notes


def test_by_default_an_identifier_that_barely_knows_the_text_is_passed_over(tmp_path):
    folder = make_workspace(tmp_path, pairs=["en-qqq"], monolingual=["qqq"])
    edit_params(folder, {"language_id.accept": {"qqq": ["yo"]}})  # CLD2 lists this; it is not it
    run_without_dvc(folder, "language-id")
    found = facts(folder, "language-id")
    assert found["recall"]["qqq"]["cld2"] < 0.5
    assert found["chosen"] == {"qqq": "fasttext"}


def test_where_no_identifier_knows_a_language_its_text_is_kept_with_a_warning(folder, tmp_path):
    other = make_workspace(tmp_path / "other", pairs=["en-qqq"], monolingual=["qqq"])
    (other / "lid.bin").write_bytes(trained_model(folder))
    edit_params(other, {"language_id.fasttext_model": "lid.bin"})

    assert "qqq is not filtered by language" in run_without_dvc(other, "prepare-qqq").warnings[-1]
    assert len(prepared(other, "qqq")) > 90

    edit_params(other, {"language_id.default": "cld2"})
    with pytest.raises(UserError, match="cld2 does not know qqq"):
        run_without_dvc(other, "language-id")


def test_very_short_lines_are_exempt(folder):
    assert prepare(folder, ["Good morning everyone"], default="cld2")[0] == [
        "Good morning everyone"
    ]


def test_losing_half_a_source_stops_the_run_until_the_neighbour_is_accepted(folder):
    lines = HAUSA + [english for english, _ in LONGER]
    with pytest.raises(UserError, match=r"86% as 'identified as en'.*language_id\.accept"):
        prepare(folder, lines, default="cld2")
    assert prepare(folder, lines, accept={"ha": ["en"]})[0] == lines


def test_bitext_is_filtered_by_language_only_when_asked(folder):
    rows = [*BITEXT, (GERMAN, HAUSA[0])]
    toy.write_part(folder, "en-ha", "train", rows)
    for is_asked, kept in ((False, rows), (True, BITEXT)):
        edit_params(folder, {"language_id": {"default": "cld2", "bitext": is_asked}})
        run_without_dvc(folder, "prepare-en-ha")
        assert prepared(folder, "en-ha") == kept


@pytest.mark.parametrize("part", ["train", "test"])
def test_sides_given_the_wrong_way_round_are_refused_with_the_fix(folder, part):
    toy.write_part(folder, "en-ha", part, [row[::-1] for row in BITEXT])
    with pytest.raises(UserError, match=rf"{part}: .*the en side reads as ha.*Swap the two files"):
        run_without_dvc(folder, "prepare-en-ha")
    edit_params(folder, {"language_id.check_sides": False})
    run_without_dvc(folder, "prepare-en-ha")


@pytest.mark.parametrize("awkward", ["\x96", "\x00", "\ud800", "\ufffe", "a <", "\n"])
def test_awkward_characters_neither_crash_nor_hide_text(folder, awkward):
    (folder / "lid.bin").write_bytes(trained_model(folder))
    kinds = [identifiers.Cld2(), identifiers.Polyglot(), identifiers.FastText(folder / "lid.bin")]
    assert [each.identify(f"{awkward} {HAUSA[1]}") for each in kinds] == ["ha"] * 3
