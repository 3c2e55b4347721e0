"""The real identifiers, on real languages."""

import pytest

from support import toy
from teachback.corpus import language_id
from teachback.corpus.cldr import generate_phrases
from teachback.corpus.folder import read_column, write_rows
from teachback.errors import UserError
from teachback.stages.identifier import TrainIdentifier
from teachback.stages.prepare_monolingual import PrepareMonolingual

HAUSA = [
    "Yara suna zuwa makaranta da safe domin su koyi karatu da rubutu.",
    "Manoma sun yi farin ciki saboda an samu ruwan sama mai yawa a wannan shekara.",
    "Gwamnati ta ce za ta gina sabbin hanyoyi a cikin garin Kano.",
    "Ina son in je kasuwa gobe domin in sayi shinkafa da wake.",
]
PLANTED = {
    "en": "The children walk to school every morning and come home before dark.",
    "de": "Die Kinder gehen jeden Morgen zur Schule und kommen am Abend nach Hause.",
}


def phrases(language, part, count):
    found = (line for (line,) in generate_phrases([language], part, count))
    return [line for line in dict.fromkeys(found) if len(line.split()) >= 4]


def prepare(lines, context, identifier, model=None, language="ha"):
    job = PrepareMonolingual(
        language=language,
        sources=[[toy.write(context.scratch / "raw.txt", lines)]],
        held_out=[],
        max_characters=500,
        identifier=identifier,
        fasttext_model=model,
        accept=[],
        min_words=4,
        max_dropped=0.5,
        out=context.scratch / "prepared",
    )
    dropped = job.run(context)["dropped"]
    return list(read_column(job.out, language)), dropped


def train_on_phrases(context, name="fasttext.bin"):
    text = {language: [context.scratch / language] for language in ("de", "en", "ha")}
    for language, (folder,) in text.items():
        write_rows(folder, [language], zip(phrases(language, "train", 300)))
    job = TrainIdentifier(text=text, seed=1, out=context.scratch / name)
    job.run(context)
    return job.out


@pytest.mark.parametrize("identifier", ["polyglot", "cld2"])
def test_polyglot_and_cld2_drop_planted_lines(context, identifier):
    kept, dropped = prepare([*HAUSA[:2], *PLANTED.values(), *HAUSA[2:]], context, identifier)
    assert kept == HAUSA
    assert dropped == {"identified as en": 1, "identified as de": 1}


def test_fasttext_drops_planted_lines(context):
    hausa = phrases("ha", "monolingual", 50)
    planted = phrases("en", "monolingual", 20)[:3] + phrases("de", "monolingual", 20)[:2]
    kept, dropped = prepare(planted + hausa, context, "fasttext", train_on_phrases(context))
    assert kept == hausa
    assert dropped == {"identified as en": 3, "identified as de": 2}


def test_fasttext_trains_to_the_same_bytes_every_time(context):
    first, second = (train_on_phrases(context, name).read_bytes() for name in ("1.bin", "2.bin"))
    assert hash(first) == hash(second)


def test_very_short_lines_are_exempt(context):
    assert prepare(["Good morning everyone"], context, "cld2")[0] == ["Good morning everyone"]


def test_a_language_that_the_identifier_lacks_is_refused(context):
    with pytest.raises(UserError, match="fasttext does not know zu"):
        prepare(HAUSA, context, "fasttext", train_on_phrases(context), language="zu")


@pytest.mark.parametrize("kind", [language_id.Cld2, language_id.Polyglot])
@pytest.mark.parametrize("awkward", ["\x96", "\x00", "\ud800", "\ufffe", "a <"])
def test_awkward_characters_neither_crash_nor_hide_text(kind, awkward):
    assert kind().identify(f"{awkward} {HAUSA[1]}") == "ha"
