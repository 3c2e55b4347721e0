"""Writes a new workspace's params.yaml: a profile, fitted to the user's pairs and files."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from teachback.config.languages import Direction, Pair
from teachback.config.overrides import dump_params, with_overrides
from teachback.config.schema import Profile
from teachback.config.sources import LANGUAGE_PLACEHOLDER
from teachback.config.tracking import project_name_for
from teachback.errors import UserError

_PARTS = ("train", "dev", "test")
_EXPECTED_CORPUS = Path("corpus")
_DATA_SECTION = re.compile(r"^data:\n(?: .*\n)+", re.MULTILINE)
_PROJECT = re.compile(r"^  project: \w+ +#", re.MULTILINE)


@dataclass(frozen=True)
class OwnFiles:
    """One pair's text, wherever it is."""

    bitext: list[Path]
    monolingual: dict[str, list[Path]]
    documents: dict[str, Path] = field(default_factory=dict)  # by language


def starter_params(
    profile: Profile,
    workspace: Path,
    corpus: Path | OwnFiles | None = None,
    pairs: Sequence[Pair] = (),
    helpers: Sequence[Pair] = (),
    directions: Sequence[Direction] = (),
) -> str:
    text = _profile(profile)
    project = dump_params({"project": project_name_for(workspace)}).strip()
    text = _PROJECT.sub(lambda _: f"  {project:<23} #", text)
    if not (corpus or pairs or helpers or directions):
        return text
    own_data = YAML(typ="safe").load(text)["data"]
    own_pairs = [Pair.parse(name) for name in own_data["pairs"]]
    pairs = pairs or (_pairs_in(corpus) if isinstance(corpus, Path) else own_pairs)
    pairs = list(dict.fromkeys([*pairs, *helpers]))
    _require_pairs_for(directions, [pair for pair in pairs if pair not in helpers])

    if isinstance(corpus, OwnFiles):
        data = _in_files(pairs[0], corpus, workspace)
    else:
        data = _in_folder(pairs, corpus, workspace)
    if profile == "demo" and not corpus:
        data = _generated(pairs, own_data)
    elif profile == "wmt21" and not corpus:  # its own addresses, as far as it has them
        for part, names in data.items():
            names |= {name: own_data[part][name] for name in names if name in own_data[part]}
    for pair in pairs:
        own = own_data["pairs"].get(str(pair), {})
        entry = data["pairs"][str(pair)]
        is_helper = pair in helpers or (own.get("helper") and len(pairs) > 1)
        wanted = [str(each) for each in pair.directions if each in directions]
        entry.pop("helper", None)
        if not wanted and (is_helper or directions):
            entry["helper"] = True
        elif len(wanted) == 1:
            entry["directions"] = wanted
        if "vocabulary_size" in own:
            entry["vocabulary_size"] = own["vocabulary_size"]
    section = dump_params({"data": {"seed": own_data["seed"], **data}})
    return _without_absent_languages(_DATA_SECTION.sub(lambda _: section, text, count=1), pairs)


def _require_pairs_for(directions: Sequence[Direction], pairs: Sequence[Pair]) -> None:
    known = [direction for pair in pairs for direction in pair.directions]
    if unknown := [direction for direction in directions if direction not in known]:
        raise UserError(
            f"--directions: {unknown[0]} belongs to no pair, or to one of --helpers; "
            f"choose from {', '.join(map(str, known)) or 'a pair that is no helper'}"
        )


def _profile(name: Profile) -> str:
    text = files("teachback.config").joinpath("profiles", f"{name}.yaml").read_text("utf-8")
    if name != "gpu":
        return text
    heading, small = text.partition("\n")[0], _profile("small").partition("\n")[2]
    return with_overrides(f"{heading}\n{small}", text)


def _languages(pairs: Sequence[Pair]) -> list[str]:
    return sorted({language for pair in pairs for language in pair.languages})


def _generated(pairs: Sequence[Pair], demo: dict[str, Any]) -> dict[str, Any]:
    sources, text = next(iter(demo["pairs"].values())), next(iter(demo["monolingual"].values()))
    return {
        "pairs": {str(pair): {part: dict(sources[part]) for part in _PARTS} for pair in pairs},
        "monolingual": {language: dict(text) for language in _languages(pairs)},
    }


def _pairs_in(corpus: Path) -> list[Pair]:
    folders = sorted(path for path in corpus.glob("parallel/[!.]*") if path.is_dir())
    if not folders:
        raise UserError(
            f"{corpus} has no parallel/<pair> folder; lay it out as "
            "parallel/en-ha/{train,dev,test}.{en,ha} and mono/{en,ha}.txt"
        )
    try:
        return [Pair.parse(folder.name) for folder in folders]
    except ValueError as error:
        raise UserError(f"{corpus / 'parallel'}: {error}, or choose with --pairs") from None


def _in_files(pair: Pair, given: OwnFiles, workspace: Path) -> dict[str, Any]:
    def source(path: Path) -> str:
        if not (path.is_file() or path.is_dir()):
            raise UserError(f"{path} is not a file or a folder")
        return str(seen_from(workspace, path))

    sides = {language: source(path) for language, path in given.documents.items()}
    return {
        "pairs": {
            str(pair): {"train": [*map(source, given.bitext), *[{"files": sides}] * bool(sides)]}
        },
        "monolingual": {x: list(map(source, paths)) for x, paths in given.monolingual.items()},
    }


def seen_from(workspace: Path, path: Path) -> Path:
    """Relative, because params.yaml is committed; but not to another top-level folder."""
    path, workspace = path.resolve(), workspace.resolve()
    is_near = path.parts[:2] == workspace.parts[:2]
    return Path(os.path.relpath(path, workspace)) if is_near else path


def _in_folder(pairs: Sequence[Pair], corpus: Path | None, workspace: Path) -> dict[str, Any]:
    """With no corpus, the paths where one is expected."""
    root = seen_from(workspace, corpus) if corpus else _EXPECTED_CORPUS
    return {
        "pairs": {
            str(pair): {
                part: str(root / "parallel" / str(pair) / f"{part}.{LANGUAGE_PLACEHOLDER}")
                for part in (_parts_in(corpus, pair) if corpus else _PARTS)
            }
            for pair in pairs
        },
        "monolingual": {
            language: str(root / "mono" / f"{language}.txt")
            for language in _languages(pairs)
            if not corpus or (corpus / "mono" / f"{language}.txt").is_file()
        },
    }


def _parts_in(corpus: Path, pair: Pair) -> Iterator[str]:
    """Dev and test may be absent, but not one side of them."""
    for part in _PARTS:
        sides = [corpus / "parallel" / str(pair) / f"{part}.{each}" for each in pair.languages]
        missing = [str(path) for path in sides if not path.is_file()]
        if not missing:
            yield part
        elif part == "train" or len(missing) < len(sides):
            raise UserError(f"the corpus lacks {' and '.join(missing)}; put it there")


def _without_absent_languages(text: str, pairs: Sequence[Pair]) -> str:
    """A profile may have settings for a language or direction that this workspace has not."""
    params = YAML().load(text)
    for by_language in (params["language_id"]["languages"], params["language_id"]["accept"]):
        for language in set(by_language) - set(_languages(pairs)):
            del by_language[language]
    primary = {
        str(direction)
        for pair in pairs
        if not (entry := params["data"]["pairs"][str(pair)]).get("helper")
        for direction in entry.get("directions", pair.directions)
    }
    if isinstance(with_source := params["combination"]["with_source"], list):
        for direction in set(with_source) - primary:
            with_source.remove(direction)
    return dump_params(params)
