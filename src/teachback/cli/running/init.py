"""teachback init"""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Annotated, TypeVar

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import SEVERAL, Hours
from teachback.config.languages import Direction, Pair
from teachback.config.outside import NamedModel, Pretrained
from teachback.config.overrides import edited
from teachback.config.params import params_values, parse_config
from teachback.config.profiles.starter import OwnFiles, seen_from, starter_params
from teachback.config.schema import Config, Profile
from teachback.corpus.readers.documents import files_in
from teachback.corpus.scripts import pieces_for_characters
from teachback.corpus.sources.amounts import prose_format
from teachback.errors import UserError
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import blockers
from teachback.pipeline.workspace.files import create_workspace
from teachback.planning.budgets import Fitting
from teachback.planning.fine_tuning import UNTUNED, FineTuning
from teachback.planning.from_scratch import FromScratch
from teachback.planning.rule import Proportional, Rule
from teachback.planning.sizes import Params
from teachback.planning.workload import measure_text
from teachback.pretrained.architecture import architecture_of

T = TypeVar("T", Pair, Direction)
_Names = Annotated[Sequence[str], Parameter(metavar="en-ha,en-zu")]

_FOR_ANY_CORPUS = ("small", "gpu")
_DEFAULT_HOURS = 2  # for `small`; `gpu` is often written on one machine and run on another


def init(
    folder: Annotated[Path, Parameter("DIR")],
    /,
    *,
    profile: Profile | None = None,
    corpus: Path | None = None,
    bitext: Sequence[Path] = (),
    documents: Annotated[Sequence[str], SEVERAL, Parameter(metavar="LANG=FOLDER")] = (),
    monolingual: Annotated[Sequence[str], SEVERAL, Parameter(metavar="LANG=FILE")] = (),
    pairs: _Names = (),
    helpers: _Names = (),
    directions: _Names = (),
    hours: Hours = None,
    control: bool = False,
    pretrained: str | None = None,
    unpickle: bool = False,
) -> None:
    """Create a workspace.

    Args:
        profile: the sizes and budgets to start from (default: small with your text, else demo)
        corpus: a folder that holds parallel/<pair>/{train,dev,test}.<lang> and mono/<lang>.txt
        bitext: or a file of sentence pairs, with --pairs; repeat it for several
        documents: or a folder or a file for each language of --pairs, to pair by sentence or verse
        monolingual: files or folders of text in one language, beside --bitext or --documents
        pairs: the pairs to use (default: all)
        helpers: pairs that only the multilingual models learn
        directions: the only ones to build systems for (default: both ways of each pair)
        hours: fill this much time on this machine (default: what the text needs, up to 2 hours)
        control: also train plain bilingual models for as long as the recipe, to compare with
        pretrained: fine-tune this NLLB or M2M-100 model: its name on the hub, or ./a-folder
        unpickle: trust its weights if they are a pickle
    """
    wanted, helping = _parse_all(Pair, "--pairs", pairs), _parse_all(Pair, "--helpers", helpers)
    primary = _parse_all(Direction, "--directions", directions)
    has_own_files = bool(bitext or documents)
    if has_own_files and (corpus or helping or len(wanted) != 1):
        flag = "--bitext" if bitext else "--documents"
        raise UserError(f"{flag} takes its one pair, as in --pairs en-yo, and no --corpus")
    if monolingual and not has_own_files:
        raise UserError(
            "--monolingual goes with --bitext or --documents; a --corpus has its own, in mono/"
        )
    if unpickle and not pretrained:
        raise UserError("--unpickle goes with --pretrained")
    text = _own_files(wanted[0], bitext, documents, monolingual) if has_own_files else corpus
    profile = profile or ("small" if text else "demo")
    is_fitted = bool(text) and profile in _FOR_ANY_CORPUS
    if (hours or control) and not text and profile != "demo":
        raise UserError("--hours and --control measure your text; give --corpus or --bitext")
    if pretrained and not is_fitted:
        raise UserError("--pretrained needs --corpus or --bitext, and the small or gpu profile")

    params = starter_params(profile, folder, text, wanted, helping, primary)
    if pretrained:
        params = edited(params, {f"pretrained.{UNTUNED}": _named(pretrained, unpickle, folder)})
    reasons: list[str] = []
    if is_fitted or hours or control:
        rule = _rule(_parse(params), folder, is_fitted)
        limit = _DEFAULT_HOURS if is_fitted and profile == "small" and not pretrained else None
        folder.mkdir(parents=True, exist_ok=True)
        with chdir(folder):  # so that `plan` goes by the same measurements of this machine
            fitting = Fitting(params_values(params), rule, control)
            fitting, tokens = fitting.best(hours or limit, fills_hours=bool(hours))
            params = edited(params, fitting.settings(tokens))
        reasons += fitting.rule.switched_off(tokens)
        if hours and tokens == fitting.rule.most_tokens:
            reasons.append("--hours: it will take less, as longer training would only overfit")
    if sizes := _sizes_for_large_scripts(_parse(params)):
        params = edited(params, sizes)
    create_workspace(folder, params, graph := build_graph(config := _parse(params)))

    for note in reasons + graph.notes + blockers(config, graph):
        Console().note(note)
    print(f"Created {folder}: the {profile} profile, for {', '.join(map(str, config.data.pairs))}.")
    if not text and any(not source.is_url for source in graph.sources.values()):
        print(f"Put your text where `data` in {folder / 'params.yaml'} expects it, or edit that.")
    print(f"Next: cd {shlex.quote(str(folder))} && teachback {'plan' if text else 'run'}")


def _parse(params: str) -> Config:
    return parse_config(params_values(params), name="this choice of pairs")


def _named(model: str, unpickle: bool, folder: Path) -> Params:
    if NamedModel(model=model).hub:
        origin = {"hub": model}
    else:
        origin = {"path": str(seen_from(folder, Path(model).expanduser()))}
    return origin | ({"unpickle": True} if unpickle else {})


def _rule(config: Config, folder: Path, is_fitted: bool) -> Rule:
    text = measure_text(config, folder)
    if not is_fitted:
        return Proportional(config, text, config.multilingual.model)
    if not isinstance(model := config.pretrained.get(UNTUNED), Pretrained):
        return FromScratch(config, text, config.multilingual.model)
    from teachback.pretrained.hub import Snapshot, download_settings

    if model.hub:
        found = download_settings(model.hub, revision=None)
    else:
        found = Snapshot((folder / str(model.path)).resolve())
    return FineTuning(config, text, architecture_of(found.settings))


def _sizes_for_large_scripts(config: Config) -> dict[str, int]:
    """As overrides. Each of a script's characters takes a piece, before any subword does."""
    sizes, own = config.vocabulary, {}
    for pair, data in config.data.pairs.items():
        if extra := pieces_for_characters(pair.languages):
            size = data.vocabulary_size or sizes.pair_size
            own[f"data.pairs.{pair}.vocabulary_size"] = size + extra
    if extra := pieces_for_characters(config.data.languages):
        own["vocabulary.multilingual_size"] = sizes.multilingual_size + extra
    return own


def _parse_all(kind: type[T], flag: str, lists: Sequence[str]) -> list[T]:
    try:
        return [kind.parse(name.strip()) for each in lists if each for name in each.split(",")]
    except ValueError as error:
        raise UserError(f"{flag}: {error}") from None


def _own_files(
    pair: Pair, bitext: Sequence[Path], documents: Sequence[str], monolingual: Sequence[str]
) -> OwnFiles:
    both = " ".join(f"{each}=FOLDER" for each in pair.languages)
    for path in bitext:
        if any(map(prose_format, files_in(path) if path.is_dir() else [path])):
            raise UserError(f"--bitext takes sentence pairs. For {path}, write --documents {both}")
    sides = _parse_files("--documents", documents, pair)
    if sides and not len(sides) == len(documents) == 2:
        raise UserError(f"--documents: give one for each language, as in {both}")
    own = _parse_files("--monolingual", monolingual, pair)
    return OwnFiles(list(bitext), own, {language: path for language, (path,) in sides.items()})


def _parse_files(flag: str, arguments: Iterable[str], pair: Pair) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for argument in arguments:
        language, _, path = argument.partition("=")
        if language not in pair.languages or not path:
            forms = " or ".join(f"{each}=FILE" for each in pair.languages)
            raise UserError(f"{flag}: write {forms}, not {argument!r}")
        files.setdefault(language, []).append(Path(path).expanduser())
    return files
