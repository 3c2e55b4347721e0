"""Three months in a workspace from `init`: new text, `retrain`, `promote`."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass, field

import pytest
import torch

from support import hugging_face, toy
from support.models import TINY, weights_of
from support.tracking import Workspace
from support.workspaces import make_workspace, stages_run
from teachback import Translator
from teachback.config.overrides import edited
from teachback.config.params import load_config
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.translation.manifest import MEMBERS, read_manifest

pytestmark = pytest.mark.workflow

STEPS = ("baseline", "multilingual", "teacher_bt1", "student")
SOURCES = {"ha": toy.lines("en", 40, seed="unseen"), "en": toy.lines("ha", 40, seed="unseen")}
QUICKER = {
    "language_id.default": "none",
    "training": {"batch_tokens": 256, "learn_placeholders": False},
    "vocabulary": {"algorithm": "bpe", "pair_size": 330, "multilingual_size": 400},
    "baseline": {"model": dict(TINY), "training.updates": 2},
    "multilingual": {"model": dict(TINY), "training": {"updates": 250, "validate_every": 250}},
    "student": {"model": dict(TINY), "training": {"updates": 20, "validate_every": 20}},
    **{f"{step}.enabled": False for step in ("back_translation", "distillation", "combination")},
    **{f"{step}.training.{key}": 0.0 for step in STEPS for key in ("dropout", "weight_decay")},
    "decoding.beam_size": 1,
    "runtime": {"device": "cpu", "threads": 1},
}


def edit(workspace, changes):
    params = workspace.folder / "params.yaml"
    params.write_text(edited(params.read_text(), changes))


def new_text(workspace, name, lines=300):
    toy.write(
        workspace.folder / name, ["en\tha", *map("\t".join, toy.rows(["en", "ha"], lines, name))]
    )
    return name


def exported(workspace, folder, *flags):
    """What the export translates, in both directions."""
    workspace.teachback("export", folder, *flags)
    translator = Translator(folder, threads=1)
    return {target: translator.translate(lines, target=target) for target, lines in SOURCES.items()}


@dataclass
class Year:
    workspace: Workspace
    comments: list
    said: dict = field(default_factory=dict)  # by `retrain` and `promote`, in each month
    settings: dict = field(default_factory=dict)
    shipped: dict = field(default_factory=dict)  # translations
    runs: dict = field(default_factory=dict)


def comments_of(workspace):
    return re.findall(r"#.*", (workspace.folder / "params.yaml").read_text())


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """February brings a new word, March learns nothing, and April's rate wrecks it."""
    folder = tmp_path_factory.mktemp("year")
    corpus = toy.write_corpus(folder, monolingual=[])
    without_fish = [x for x in toy.rows(["en", "ha"], 400, "january") if "fish" not in x[0]]
    toy.write_part(folder, "en-ha", "train", without_fish)
    Workspace(folder, {}).teachback("init", "hausa", "--corpus", corpus)
    edit(workspace := Workspace(folder / "hausa", {}), QUICKER)
    year = Year(workspace, comments_of(workspace))
    assert "start with `teachback run`" in workspace.teachback("retrain", succeeds=False)

    def briefly(rate, *flags):
        """One update for each model, in place of the budget that `retrain` writes."""
        said = workspace.teachback("retrain", "--no-run", *flags)
        training = {"updates": 1, "warmup_updates": 0, "learning_rate": rate}
        edit(workspace, {f"{step}.training": training for step in STEPS})
        return said + workspace.call("teachback", "run")

    def close(month, said, is_promoted=True):
        year.runs[month] = workspace.lineage()[-1]["id"]
        year.settings[month] = load_config(workspace.folder / "params.yaml")
        year.said[month] = said + workspace.teachback("promote", succeeds=is_promoted)
        year.shipped[month] = exported(workspace, folder / month)

    close("january", workspace.call("teachback", "run"))
    said = workspace.call("teachback", "retrain", "--bitext", new_text(workspace, "february.tsv"))
    year.shipped["before promote"] = exported(workspace, folder / "before promote")
    close("february", said)
    (data,) = year.settings["february"].data.pairs.values()
    tagged = {"path": new_text(workspace, "march.tsv"), "tag": "mined"}
    edit(workspace, {"data.pairs.en-ha.train": [*(each.path for each in data.train), tagged]})
    close("march", briefly(1e-7))
    said = briefly(3.0, "--bitext", f"ha-en={new_text(workspace, 'april.tsv')}")
    close("april", said, is_promoted=False)
    return year


@pytest.fixture
def workspace(year, tmp_path):
    return Workspace(shutil.copytree(year.workspace.folder, tmp_path / "copy"), {})


def test_a_retrained_model_ships_once_it_is_promoted(year):
    assert year.said["february"].count("is now champion") == 2
    assert year.shipped["before promote"] == year.shipped["january"]
    before, after = (" ".join(year.shipped[x]["en"]) for x in ("january", "february"))
    assert ("fish" in before, "fish" in after) == (False, True)


def test_a_month_that_learns_nothing_changes_no_translation(year):
    assert year.said["march"].count("is now champion") == 2
    assert year.shipped["march"] == year.shipped["february"]
    assert len(set(year.shipped["march"]["ha"])) > 20


def test_after_a_refusal_the_champion_ships_and_the_candidate_is_offered(year, tmp_path):
    assert year.shipped["april"] == year.shipped["march"]
    assert (
        exported(year.workspace, tmp_path / "x", "--system", "candidate", "--force")
        != year.shipped["march"]
    )


def test_translate_gives_the_champion_without_mlflow(year, workspace):
    (workspace.folder / "mlflow.db").unlink()
    output = workspace.call("teachback", "translate", "--to", "ha", text="\n".join(SOURCES["ha"]))
    offer, note, *lines = output.partition("Lines flagged")[0].splitlines()
    assert lines == year.shipped["march"]["ha"]
    assert "`--system candidate`" in offer
    assert year.runs["march"] in note


def test_each_month_continues_the_champion_and_says_what_it_wrote(year):
    for month, parent in (("february", "january"), ("march", "february"), ("april", "march")):
        uri = f"models:/history/{year.runs[parent]}/final-ha-en"
        assert f'imported.last-champion.ha-en: "{uri}"' in year.said[month]
    (data,) = year.settings["april"].data.pairs.values()
    assert [x.path for x in data.train[1:]] == ["february.tsv", "march.tsv", "april.tsv"]
    assert comments_of(year.workspace) == year.comments
    earlier = year.workspace.lineage("final/en-ha")["earlier"]
    assert [x["run"]["id"] for x in earlier] == [
        year.runs[x] for x in ("march", "february", "january")
    ]


def test_the_budget_goes_by_the_text_and_the_rate_is_lowered_only_once(year, workspace):
    first, second = year.settings["january"], year.settings["february"].student.training
    parents = (first.training_of(x).learning_rate for x in (first.student, first.multilingual))
    assert 3 * second.learning_rate in [pytest.approx(each, rel=0.05) for each in parents]
    more = new_text(workspace, "may.tsv", lines=10_000)
    workspace.teachback("retrain", "--no-run", "--bitext", more)
    later = load_config(workspace.folder / "params.yaml").student.training
    assert later.updates > 3 * second.updates
    assert later.learning_rate == year.settings["april"].student.training.learning_rate


def test_a_refused_month_is_not_continued_and_repeating_retrain_changes_nothing(year, workspace):
    toy.write(workspace.folder / "news.txt", toy.lines("ha", 5, "news"))
    command = ["retrain", "--no-run", "--bitext", "april.tsv", "--monolingual", "ha=news.txt"]
    output = workspace.teachback(*command)
    assert f"en-ha continues the final of run {year.runs['march']}" in output
    assert 'data.monolingual.ha: ["news.txt"]' in output
    assert "april.tsv" not in output
    assert "params.yaml has its settings already" in workspace.teachback(*command)


def test_directions_with_champions_of_different_runs_share_an_export(year, workspace, tmp_path):
    workspace.teachback("promote", "--rollback", "--to", "ha")
    workspace.teachback("promote", "--rollback", "--to", "ha")
    expected = {"ha": year.shipped["january"]["ha"], "en": year.shipped["march"]["en"]}
    assert exported(workspace, tmp_path / "out") == expected
    card = (tmp_path / "out/README.md").read_text()
    assert re.findall(r"in run (\w+) of", card) == [year.runs["march"], year.runs["january"]]
    output = workspace.teachback("retrain", "--no-run")
    assert f"en-ha continues the final of run {year.runs['january']}" in output
    assert f"ha-en continues the final of run {year.runs['march']}" in output


def test_where_nothing_is_tracked_dev_decides_in_place_of_promote(year, workspace, tmp_path):
    for name in ("mlflow.db", "history/promotions.jsonl"):
        (workspace.folder / name).unlink()
    edit(workspace, {"tracking.enabled": False})
    assert exported(workspace, tmp_path / "out") == year.shipped["march"]
    assert f"of run {year.runs['march']}" in workspace.teachback("retrain", "--no-run")
    assert not (workspace.folder / "mlflow.db").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bitext", "absent.tsv"], "absent.tsv does not exist"),
        (["--bitext", "https://user:secret@example.org/may.tsv"], "password or token"),
        (["--monolingual", "may.txt"], "write en=FILE or ha=FILE"),
        (["--hours", "0"], "a number above 0"),
        (["--hours", "0.001"], "needs at least"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(workspace, flags, message):
    before = (workspace.folder / "params.yaml").read_bytes()
    assert message in workspace.teachback("retrain", *flags, succeeds=False)
    assert (workspace.folder / "params.yaml").read_bytes() == before


def test_hours_set_the_budget(workspace, monkeypatch):
    speeds = "teachback.planning.speeds.Speeds"
    monkeypatch.setattr(f"{speeds}.seconds_an_update", lambda *_: 10)
    monkeypatch.setattr(f"{speeds}.seconds_a_token", lambda *_: 0)
    edit(workspace, {"runtime.parallel_stages": 1})
    for hours in (1, 2):
        workspace.teachback("retrain", "--no-run", "--hours", hours)
        config = load_config(workspace.folder / "params.yaml")
        updates = {key: config.training_of(x).updates for key, x in config.trained_steps.items()}
        in_all = 2 * (updates["baseline"] + updates["student"]) + updates["multilingual"]
        assert 0.85 * hours < in_all * 10 / 3600 <= hours


@pytest.mark.parametrize("form", ["teachback", "ctranslate2", "fairseq", "transformers"])
def test_an_export_holds_no_hash_of_any_text(year, form, tmp_path):
    workspace, out = year.workspace, tmp_path / "out"
    # `final` may be a rescoring, which no other tool can hold.
    system = [] if form == "teachback" else ["--system", "student", "--force"]
    workspace.teachback("export", out, "--format", form, "--to", "ha", *system)
    assert (workspace.folder / "outputs/models/final/en-ha" / TRAINING_TEXT).is_file()
    assert not list(out.rglob(TRAINING_TEXT))

    written = "".join(x.read_text() for x in out.rglob("*") if x.suffix in (".json", ".md"))
    assert hashlib.md5((workspace.folder / "march.tsv").read_bytes()).hexdigest() not in written
    model = workspace.versions()["final-en-ha", workspace.aliases()["champion"]]
    hashes = set(re.findall(r"\b[0-9a-f]{32}(?:\.dir)?\b", written))
    assert hashes == ({model} if form == "teachback" else set())
    assert "## Licence" in (out / "README.md").read_text()
    if form == "teachback":
        sources = json.loads((out / "lineage.json").read_bytes())["sources"]
        assert "march.tsv" in [each["origin"] for each in sources]


def test_a_combination_on_a_pretrained_teacher_is_continued_whole_with_its_licence(tmp_path):
    nllb = hugging_face.nllb(tmp_path / "nllb")
    (nllb / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    shape = {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 16, "heads": 2}
    changes = {
        "data.pairs.en-ha.directions": ["en-ha"],
        "pretrained.big": {"path": str(nllb), "directions": ["en-ha", "ha-en"]},
        "multilingual": {"init": "big", "model": shape, "objectives": ["mt"]},
        "training.updates": 1,
        "language_id.default": "none",
        "back_translation.max_lines": 4,
        "distillation.max_lines": 4,
        "student.kd_ratios": [0],
        "control.enabled": True,
        "selection.final": "combination",
        "decoding": {"beam_size": 1, "max_length_ratio": 0.5},
        "runtime.parallel_stages": 2,
    }
    workspace = Workspace(make_workspace(tmp_path / "w", monolingual=["ha"], changes=changes), {})
    workspace.call("teachback", "run")
    final = workspace.folder / "outputs/models/final/en-ha"
    before = shutil.copytree(final, tmp_path / "before")

    assert "control.enabled: false" in workspace.teachback("retrain", "--no-run")
    training = {"updates": 1, "learning_rate": 1e-9}
    edit(workspace, {f"{step}.training": training for step in (*STEPS, "combination")})
    assert "combination-en-ha" in stages_run(workspace.call("teachback", "run"))

    for part in (".", *MEMBERS):
        torch.testing.assert_close(weights_of(final / part), weights_of(before / part))
        assert read_manifest(final / part) == read_manifest(before / part)
    for form in ("teachback", "ctranslate2"):
        flags = ("--system", "candidate", "--format", form, "--force")
        workspace.teachback("export", out := tmp_path / form, *flags)
        assert "cc-by-nc-4.0. That forbids commercial use." in (out / "README.md").read_text()
        assert not list(out.rglob(TRAINING_TEXT))
