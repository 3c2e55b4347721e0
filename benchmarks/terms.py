"""How well a glossary is followed, and what it costs a model to learn that.

python benchmarks/terms.py CORPUS en-ha FOLDER

It trains two small models in FOLDER, unless they are there: one with `learn_terms`, one without.
"""

import argparse
from collections import Counter
from pathlib import Path

from peers.task import Task, new_context
from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.corpus.folder import Row, read_lines, read_rows
from teachback.corpus.lexicon import Lexicon
from teachback.corpus.normalisation import for_training
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned
from teachback.training.data.offers import with_offers
from teachback.training.data.stand_ins import with_stand_ins
from teachback.translation.text.glossary import TOKEN, Glossary
from teachback.translation.text.translator import load_translator

ONE_CORE = Runtime(device="cpu", threads=1)
# The baseline of the profile `small`.
SHAPE = Architecture(feed_forward=352, positions="rotary", activation="swiglu")
TRAINING = Training(
    batch_tokens=2048,
    optimizer="muon",
    learning_rate=0.012,
    warmup_updates=100,
    weight_decay=0.05,
    dropout=0.05,
    learn_placeholders=True,
    patience=None,
    average_checkpoints=1,
)
DECODING = Decoding(length_penalty=1.5)
COMMONEST_WORDS = 500


def model(task: Task, learn_terms: bool, updates: int, seed: int) -> Path:
    folder = task.folder / f"{'terms' if learn_terms else 'plain'}-{updates}-{seed}"
    if not (system := folder / "system").exists():
        own = {"learn_terms": learn_terms, "updates": updates, "validate_every": updates}
        job = task.job(SHAPE, TRAINING.model_copy(update=own | {"seed": seed}), system, "teachback")
        print(f"{folder.name}: dev loss {job.run(new_context(folder, ONE_CORE)).dev_loss:.3f}")
    return system


def unseen_terms(task: Task, scored: list[Row]) -> list[tuple[str, str]]:
    """Aligned words of the scored text that are not common, and were never offered in training.

    As a team's translators follow its glossary, the references must have a term in most of the
    places where it is due.
    """
    train = list(read_rows(task.train, task.direction.languages))
    offers = (source.split("{")[1:] for source, _ in with_offers(with_stand_ins(train)))
    left_out = {x for own in offers for each in own for x in words(each.lower().partition("}")[0])}
    for side in zip(*train, strict=True):
        counts = Counter(word for line in side for word in words(line.lower()))
        left_out.update(word for word, _ in counts.most_common(COMMONEST_WORDS))
    # Repeated, or the lexicon would not trust a word that only the scored text has.
    lexicon = Lexicon.learn((words(x), words(y)) for x, y in scored * 3 + train)
    candidates = [
        (source, target)
        for source, (target, chance) in lexicon.best().items()
        if chance >= 0.3 and all(len(x) > 3 and x.lower() not in left_out for x in (source, target))
    ]
    glossary, votes = Glossary(candidates, task.direction), Counter()
    for source, reference in scored:
        for each in glossary.find(source):
            votes[each.term] += -1 if glossary.missing([each], reference) else 1
    return [term for term, balance in votes.items() if balance > 0]


def words(text: str) -> list[str]:
    return list(TOKEN.findall(text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pair")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--updates", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--set", choices=["dev", "test"], default="test")
    given = parser.parse_args()
    corpus = given.corpus.resolve()
    task = Task.prepare(corpus, given.pair, 4000, given.folder.resolve())
    direction = task.direction
    sources, references = (
        list(map(for_training, read_lines(corpus / "parallel" / given.pair / f"{given.set}.{x}")))
        for x in direction.languages
    )
    terms = unseen_terms(task, list(zip(sources, references, strict=True)))
    glossary = Glossary(terms, direction)
    offered = [[x for x in glossary.find(line) if not x.is_doubtful] for line in sources]
    total = sum(map(len, offered))
    print(f"{len(terms)} terms, {total} times in {sum(map(bool, offered))} of {len(sources)} lines")

    rows = [["learn_terms", "glossary", "BLEU", "chrF", "terms", "as listed"]]
    for learn_terms in (False, True):
        system = model(task, learn_terms, given.updates, given.seed)
        for own in (None, {direction: glossary}):
            lines = load_translator(system, DECODING, ONE_CORE, glossaries=own).translate(
                sources, direction
            )
            scores = score(lines, references, direction.target, names=["bleu", "chrf"])
            missing = sum(map(len, map(glossary.missing, offered, lines)))
            as_listed = sum(  # by a rule that the translator does not use
                (
                    Counter(x.term.target.lower() for x in wanted) & Counter(words(line.lower()))
                ).total()
                for wanted, line in zip(offered, lines, strict=True)
            )
            figures = [f"{scores[name]:.2f}" for name in ("bleu", "chrf")]
            shares = [f"{count / total:.1%}" for count in (total - missing, as_listed)]
            rows.append([str(learn_terms), str(bool(own)), *figures, *shares])
    print(aligned(rows, left=2))


if __name__ == "__main__":
    main()
