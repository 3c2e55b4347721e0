"""Normalises, filters and deduplicates a language's text, and drops lines in other languages."""

from pathlib import Path

from teachback.config.data import Identifier
from teachback.corpus import filters, language_id
from teachback.errors import UserError
from teachback.stages.job import Context, Facts
from teachback.stages.preparing import PreparingJob

_WARN_FROM = 0.1


class PrepareMonolingual(PreparingJob):
    language: str
    identifier: Identifier
    fasttext_model: Path | None
    accept: list[str]
    min_words: int
    max_dropped: float

    def run(self, context: Context) -> Facts:
        funnel = self.prepare([self.language], self._language_filter(), context)
        self._judge_losses(funnel, context)
        if not funnel.kept:
            raise UserError(f"data.monolingual.{self.language}: {funnel}; replace or remove it")
        return funnel.counts()

    def _language_filter(self) -> filters.Filter:
        identifier: language_id.LanguageIdentifier
        match self.identifier:
            case "none":
                return lambda row: None
            case "cld2":
                identifier = language_id.Cld2()
            case "polyglot":
                identifier = language_id.Polyglot()
            case "fasttext":
                assert self.fasttext_model
                identifier = language_id.FastText(self.fasttext_model)
        accepted = {self.language, *self.accept}
        if accepted.isdisjoint(identifier.languages):
            raise UserError(
                f"{self.identifier} does not know {self.language}; choose another under "
                "language_id.languages, or list its code for the language under language_id.accept"
            )
        return language_id.wrong_language(identifier, accepted, self.min_words)

    def _judge_losses(self, funnel: filters.Funnel, context: Context) -> None:
        foreign = {
            reason.removeprefix(language_id.WRONG_LANGUAGE): count
            for reason, count in funnel.dropped.most_common()
            if reason.startswith(language_id.WRONG_LANGUAGE)
        }
        share = sum(foreign.values()) / max(1, funnel.kept + sum(foreign.values()))
        if not foreign or share < min(_WARN_FROM, self.max_dropped):
            return
        finding = (
            f"{self.identifier} takes {share:.0%} of data.monolingual.{self.language} for other "
            f"languages, mostly {next(iter(foreign))}. If the text is right, add that language to "
            f"language_id.accept.{self.language} or choose another identifier"
        )
        if share >= self.max_dropped:
            raise UserError(f"{finding}; to go on as it is, raise language_id.max_dropped")
        context.events.warn(finding)
