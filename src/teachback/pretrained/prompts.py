"""How each family of models is told which languages to translate between."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import langcodes
from babel import Locale
from langcodes.registry_parser import parse_registry

from teachback.config.languages import Direction
from teachback.config.outside import LanguageModel
from teachback.corpus.language_id.names import is_language, means
from teachback.errors import UserError
from teachback.translation.manifest import Family, Prompt

MODEL_TYPES = ("m2m_100", "marian", "t5")  # NLLB is an m2m_100, and MADLAD a t5
_TAGS = {
    "nllb": re.compile(r"([a-z]{3}_[A-Z][a-z]{3})"),
    "m2m-100": re.compile(r"__([a-z]{2,3})__"),
    "opus-mt": re.compile(r">>(\w+)<<"),
    "madlad": re.compile(r"<2([a-z]{2,3}(?:_\w+)?)>"),
}


@dataclass(frozen=True)
class Model:
    settings: Mapping[str, Any]  # its config.json and tokenizer_config.json
    pieces: list[str]
    codes: Mapping[str, str]  # the user's, for languages that we would not match

    @property
    def family(self) -> Family:
        if self.settings["model_type"] == "m2m_100":
            return "nllb" if self._tags("nllb") else "m2m-100"
        if self.settings["model_type"] == "t5":
            return "madlad" if self._tags("madlad") else "t5"
        return "opus-mt"

    def prompt(self, direction: Direction) -> Prompt:
        if self.family == "t5":
            return Prompt(text=self._instruction(direction))
        if self.family == "madlad":  # as text: its tokeniser puts a word start before the tag
            return Prompt(text=self.tag(direction.target))
        if self.family != "opus-mt":
            return Prompt(source=[self.tag(direction.source)], target=[self.tag(direction.target)])
        self._require_trained_for(direction.source, "source_lang", direction)
        if self._tags("opus-mt"):  # it has several target languages
            return Prompt(source=[self.tag(direction.target)])
        self._require_trained_for(direction.target, "target_lang", direction)
        return Prompt()

    def _tags(self, family: str) -> dict[str, str]:
        """By their codes."""
        found = filter(None, map(_TAGS[family].fullmatch, self.pieces))
        return {match[1]: match[0] for match in found}

    def tag(self, language: str) -> str:
        tags, given = self._tags(self.family), self.codes.get(language)
        if given in tags:
            return tags[given]
        if given:
            raise UserError(f"languages.{language}: this model has no {given}; {_listed(tags)}")
        codes = [code for code in tags if means(code, language)]
        if len(codes) > 1:  # such as arb_Arab and arb_Latn, or fr and fr_CA
            codes = [code for code in codes if _script(code) == _script(language)] or codes
            codes = [code for code in codes if _region(code) == _region(language)] or codes
        if len(codes) != 1:
            raise UserError(
                f"cannot tell this model's code for {language}; give it under `languages`, "
                f"or leave it out of `directions`: {_listed(codes or tags)}"
            )
        return tags[codes[0]]

    @property
    def back_translation_tag(self) -> str | None:
        """NLLB's languages are followed by <MINED_DATA>, <MMT_BT_DATA> and <SMT_BT_DATA>.

        On the hub they have kept their rows but not their names: the second is the first filler.
        """
        languages = set(self._tags("nllb").values())
        last = max((row for row, piece in enumerate(self.pieces) if piece in languages), default=0)
        found = self.pieces[last + 2 : last + 3]
        return found[0] if languages and found in (["madeupword0"], ["<MMT_BT_DATA>"]) else None

    def _require_trained_for(self, language: str, key: str, direction: Direction) -> None:
        own = self.settings.get(key) or ""
        is_other = _is_one_language(own) and not means(own, language)
        if is_other and self.codes.get(language) != own:
            raise UserError(
                f"this model's {key} is {own}, so it does not translate {direction}; "
                "list what it does under `directions`"
            )

    def _instruction(self, direction: Direction) -> str:
        tasks = {
            tuple(name.removeprefix("translation_").split("_to_")): task["prefix"]
            for name, task in (self.settings.get("task_specific_params") or {}).items()
            if name.startswith("translation_") and "prefix" in task
        }
        for languages, prefix in tasks.items():
            if all(map(means, languages, direction.languages)):
                return str(prefix)
        if all(language in self.codes for language in direction.languages):
            return "translate {} to {}: ".format(*(self.codes[x] for x in direction.languages))
        known = ", ".join("-".join(languages) for languages in tasks) or "none"
        raise UserError(
            f"this model does not list {direction} (it lists {known}); narrow `directions`, "
            "or if it knows both languages, give their English names under `languages`"
        )


def instruction_for(model: LanguageModel, direction: Direction) -> str:
    source, target = (model.languages.get(x) or _english_name(x) for x in direction.languages)
    return model.instruction.replace("{source}", source).replace("{target}", target)


def _english_name(code: str) -> str:
    """CLDR has the usual names, and the IANA registry has those of thousands more languages."""
    english, parsed = Locale("en"), langcodes.get(code) if is_language(code) else None
    name = parsed and (english.languages.get(parsed.language) or _names().get(parsed.language))
    if not (parsed and name):
        raise UserError(f"{code} has no known name to tell the model; give it under `languages`")
    variety = [english.scripts.get(parsed.script), english.territories.get(parsed.territory)]
    return f"{name} ({', '.join(filter(None, variety))})" if any(variety) else str(name)


@cache
def _names() -> dict[str | None, str]:
    entries = parse_registry()  # type: ignore[no-untyped-call]
    return {x["Subtag"]: x["Description"][0] for x in entries if x["Type"] == "language"}


def _script(code: str) -> str | None:
    return langcodes.get(code).maximize().script if is_language(code) else None


def _region(code: str) -> str | None:
    return langcodes.get(code).territory if is_language(code) else None


def _is_one_language(code: str) -> bool:
    """OPUS-MT also names groups: bnt for the Bantu languages, mul, ROMANCE, en_el_es_fi."""
    is_code = re.fullmatch(r"[a-z]{2,3}(_[A-Z][a-z]{3})?", code) and is_language(code)
    return bool(is_code) and code not in _groups()


@cache
def _groups() -> set[str]:
    """ISO 639-5's families, and codes such as mul, from the IANA registry."""
    entries = parse_registry()  # type: ignore[no-untyped-call]
    return {x["Subtag"] for x in entries if x.get("Scope") in ("collection", "special")}


def _listed(codes: Mapping[str, str] | list[str]) -> str:
    return f"it has {', '.join(sorted(codes))}"
