"""Has a language model behind an API translate one shard of a corpus."""

from collections.abc import Iterator
from itertools import tee
from typing import TYPE_CHECKING, Any

from teachback.config.base import added
from teachback.config.models import Decoding
from teachback.corpus.filters.funnel import Counts
from teachback.corpus.folder import Row
from teachback.errors import UserError
from teachback.stages.decode.decode import Decode, Decoded
from teachback.stages.job import Context, Kind, Result, Role, Translating

if TYPE_CHECKING:
    from teachback.pretrained.llm.teacher import Exchanges

_HOPELESS_AFTER = 200  # replies, with none that is fit


class Replied(Result, frozen=True):
    in_lineage = ("replies", "tokens", "served_by")

    replies: Counts
    tokens: int  # what they cost, whichever run paid
    served_by: list[str]


class Asked(Replied, Decoded, frozen=True):
    pass


class Ask(Decode):
    """A reply that is dropped leaves a blank line, so the columns stay aligned."""

    kind = Kind("ask", Role.DECODING, version=1)

    decoding: Decoding = added(Decoding())  # an API has no beam search

    def run(self, context: Context) -> Asked:
        from teachback.pretrained.llm.teacher import LlmTeacher

        exchanges = open_exchanges(context)
        teacher = LlmTeacher(self.system, self.direction, exchanges, context.runtime)

        def translated(rows: Iterator[Row]) -> Iterator[Row]:
            rows, asked = tee(rows)
            for answer, row in zip(teacher.answers(x[0] for x in asked), rows, strict=True):
                if exchanges.funnel.read >= _HOPELESS_AFTER and not exchanges.funnel.kept:
                    raise UserError(
                        f"no reply is fit to learn from, so no more are bought: {exchanges.funnel}."
                        f" Read them in {context.resume}, and change the model or its settings"
                    )
                yield answer.if_fit, *row

        decoded = self.write(translated, context)
        exchanges.write(self.out)
        return Asked(**dict(decoded), **told_of(exchanges, context))

    @property
    def translates(self) -> list[Translating]:
        return []  # so it gets no GPU

    @property
    def asks(self) -> list[Translating]:
        return super().translates

    def summary(self, result: Any) -> str:
        return f"asked for {result.lines:,} lines, and kept {result.replies.kept:,} replies"


def open_exchanges(context: Context) -> "Exchanges":
    from teachback.pretrained.llm.reply_store import ReplyStore
    from teachback.pretrained.llm.teacher import Exchanges

    exchanges = Exchanges(ReplyStore(context.replies or context.resume), context.resume)
    exchanges.restore()
    return exchanges


def told_of(exchanges: "Exchanges", context: Context) -> dict[str, Any]:
    """The fields of `Replied`."""
    context.events.note(f"replies: {exchanges.funnel}; {exchanges.tokens:,} tokens")
    counts, models = exchanges.funnel.counts(), sorted(exchanges.models)
    return {"replies": counts, "tokens": exchanges.tokens, "served_by": models}
