"""Toy languages that differ only in their words, so that a tiny model learns them in seconds."""

import random

WORDS = {
    "en": "red dog sees the old bird and small fish eats".split(),
    "ha": "ja kare gani wannan tsoho tsuntsu kuma ƙarami kifi ci".split(),
    "zu": "bomvu inja ubona lena endala inyoni futhi encane inhlanzi udla".split(),
    "yo": "pupa ajá rí náà àgbà ẹyẹ àti kékeré ẹja jẹ".split(),
    "qqq": "zzek wrox qiv plo grunk vizz oq tlek fwip xun".split(),  # a code for private use
}
MARKUP = "<script>document.title=1</script>{{7*7}}"


def rows(languages, count, seed):
    rng = random.Random(f"{seed} {languages}")
    sentences = [rng.sample(range(10), rng.randint(4, 6)) for _ in range(count)]
    return [
        tuple(" ".join(WORDS[language][word] for word in sentence) for language in languages)
        for sentence in sentences
    ]


def lines(language, count, seed):
    return [line for (line,) in rows([language], count, seed)]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_part(folder, pair, part, rows):
    for language, column in zip(pair.split("-"), zip(*rows, strict=True), strict=True):
        write(folder / "corpus/parallel" / pair / f"{part}.{language}", column)


def write_corpus(folder, pairs=("en-ha",), monolingual=("en", "ha")):
    """Under `folder`, in the layout that `teachback init --corpus` reads."""
    for pair in pairs:
        for part, count in (("train", 200), ("dev", 24), ("test", 20)):
            write_part(folder, pair, part, rows(pair.split("-"), count, seed=part))
    for language in monolingual:
        write(folder / f"corpus/mono/{language}.txt", lines(language, 100, seed="monolingual"))
    return folder / "corpus"
