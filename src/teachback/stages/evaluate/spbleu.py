"""spBLEU: BLEU over the pieces of a SentencePiece model, so that it compares across languages."""

from collections.abc import Sequence
from pathlib import Path

from teachback.corpus.vocabulary import load_sentencepiece
from teachback.evaluation.metrics import with_gaps
from teachback.evaluation.tables import merge_scores
from teachback.evaluation.translations import Translations
from teachback.files import file_digest
from teachback.stages.job import Context, Input, Job, Kind, Role, Scored


class SpBleu(Job):
    """sacrebleu would download the model itself, unpinned, and can take no other."""

    kind = Kind("spbleu", Role.SCORING, version=1)

    translations: Input[Translations]
    sentencepiece: Input[Path]  # a folder with the one file

    def run(self, context: Context) -> Scored:
        from sacrebleu.metrics.bleu import BLEU

        processor = load_sentencepiece(file := min(self.sentencepiece.iterdir()))
        tokeniser = f"tok:spm-{file_digest(file, 'sha256')[:8]}"

        def in_pieces(lines: Sequence[str]) -> list[str]:
            return [" ".join(processor.encode(line.rstrip(), out_type=str)) for line in lines]

        parts = []
        for each in self.translations.read():
            references = with_gaps(list(map(in_pieces, each.text.references)))
            metric = BLEU(tokenize="none", force=True, references=references)
            found = {
                name: {
                    "spbleu": metric.corpus_score(in_pieces(lines), None).score,
                    "spbleu_signature": str(metric.get_signature()).replace("tok:none", tokeniser),
                }
                for name, lines in each.hypotheses.items()
            }
            parts.append(each.as_table(found))
        return Scored(scores=merge_scores(parts))
