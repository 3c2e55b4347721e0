"""Which model is exported, registered and made champion, over four runs of one workspace."""

import shutil
import sys
from dataclasses import dataclass

import pytest
import requests

from support.services import free_ports, running, wait_for_page
from support.tracking import Workspace, on_own_store_only
from support.workspaces import edit_params
from teachback import Translator

pytestmark = on_own_store_only
LABEL = "<script>alert(1)</script> [x](y) *trained*"


@dataclass(frozen=True)
class Runs:
    workspace: Workspace  # where the variant ran last
    untrained: Workspace  # a copy, from after the first run
    first_output: str
    scored: dict  # each run's translation of the test set

    @property
    def sources(self):
        return (self.workspace.folder / "corpus/parallel/en-ha/test.en").read_text().splitlines()


@pytest.fixture(scope="module")
def runs(new_workspace, tmp_path_factory):
    """`final` is the multilingual teacher, whose weights do not depend on `decoding`."""
    folder = tmp_path_factory.mktemp("shipping")
    changes = {
        "training.updates": 1,
        "multilingual.objectives": ["mt"],
        "back_translation.enabled": False,
        "distillation.enabled": False,
        "combination.enabled": False,
        "language_id.default": "none",
        "selection.final": "teacher",
        "variants": {"worse": {"multilingual.training.updates": 2}},
    }
    workspace, scored = new_workspace(folder / "workspace", **changes), {}

    def run(name, *flags):
        output = workspace.call("teachback", "run", *flags)
        file = workspace.folder / "outputs/translations/final/test/en-ha.txt"
        scored[name] = file.read_text().splitlines()
        return output

    first_output = run("untrained")
    untrained = Workspace(shutil.copytree(workspace.folder, folder / "untrained"), {})
    edit_params(workspace.folder, {"multilingual.training.updates": 160})
    run("trained")
    edit_params(workspace.folder, {"decoding": {"beam_size": 8, "length_penalty": 4}})
    run("wordy", "--label", LABEL)
    run("worse", "--variant", "worse")
    assert len(set(map(tuple, scored.values()))) == 4
    return Runs(workspace, untrained, first_output, scored)


def test_export_takes_the_base_though_a_variant_ran_last(runs, tmp_path):
    output = runs.workspace.teachback("export", tmp_path / "base", "--force")
    assert Translator(tmp_path / "base").translate(runs.sources) == runs.scored["wordy"]
    assert f"of run {runs.workspace.lineage()[2]['id']} ({LABEL})" in output

    runs.workspace.teachback("export", tmp_path / "worse", "--variant", "worse", "--force")
    assert Translator(tmp_path / "worse").translate(runs.sources) == runs.scored["worse"]


def test_so_does_an_export_for_another_tool(runs, tmp_path):
    runs.workspace.teachback("export", tmp_path / "ours", "--force")
    runs.workspace.teachback("export", tmp_path / "theirs", "--format", "ctranslate2", "--force")
    variant = runs.workspace.folder / "outputs/models/final/en-ha/ctranslate2/model.bin"
    ours = (tmp_path / "ours/en-ha/ctranslate2/model.bin").read_bytes()
    assert (tmp_path / "theirs/model.bin").read_bytes() == ours != variant.read_bytes()


def test_so_does_translate(runs):
    output = runs.workspace.call("teachback", "translate", text="\n".join(runs.sources))
    note, *translations = output.partition("Lines flagged")[0].splitlines()  # stderr is mixed in
    assert translations == runs.scored["wordy"]
    assert runs.workspace.lineage()[2]["id"] in note


def test_a_variant_that_has_not_run_is_not_stood_in_for(runs, tmp_path):
    output = runs.untrained.teachback("export", tmp_path, "--variant", "worse", succeeds=False)
    assert "start with `teachback run --variant worse`" in output


@pytest.mark.parametrize("stage", ["final-en-ha", "multilingual-mt"])
def test_a_version_is_weights_and_decoding_settings_together(runs, stage, tmp_path):
    versions = runs.workspace.versions()
    assert versions[stage, 2] == versions[stage, 3]
    for number, name in ((2, "trained"), (3, "wordy")):
        model = runs.workspace.load(f"{stage}/{number}", tmp_path)
        assert model.predict(runs.sources, params={"direction": "en-ha"}) == runs.scored[name]


def test_promotion_tells_versions_with_the_same_weights_apart(runs, tmp_path):
    workspace = Workspace(shutil.copytree(runs.workspace.folder, tmp_path / "copy"), {})
    workspace.teachback("promote", "--force")
    assert workspace.aliases() == {"champion": 3, "candidate": 3}

    (workspace.folder / "mlflow.db").rename(tmp_path / "old.db")
    rebuilt = Workspace(shutil.copytree(workspace.folder, tmp_path / "rebuilt"), {})
    rebuilt.teachback("publish")
    assert rebuilt.aliases() == {"champion": 3, "candidate": 3}
    assert "version 2 is champion again" in rebuilt.teachback("promote", "--rollback")


def test_a_run_that_promote_has_refused_is_passed_over(runs, tmp_path):
    workspace = Workspace(shutil.copytree(runs.workspace.folder, tmp_path / "copy"), {})
    edit_params(workspace.folder, {"multilingual.training.updates": 2})  # as in the variant
    workspace.call("teachback", "run")
    assert "unusable" in workspace.teachback("promote", succeeds=False)
    for system, run in (("final", "trained"), ("candidate", "worse")):
        workspace.teachback("export", tmp_path / run, "--system", system, "--force")
        assert Translator(tmp_path / run).translate(runs.sources) == runs.scored[run]


def test_mlflow_serves_a_multilingual_champion(runs, tmp_path, monkeypatch):
    (port,), log = free_ports(1), tmp_path / "log"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", runs.workspace.uri)
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:/usr/bin:/bin")
    champion = f"models:/{runs.workspace.project}.final-en-ha@champion"
    command = ["mlflow", "models", "serve", "-m", champion, "--env-manager", "local"]
    with running(
        [*command, "--host", "127.0.0.1", "--port", str(port)], log, cwd=tmp_path
    ) as server:
        wait_for_page(f"http://127.0.0.1:{port}/ping", server, log)
        reply = requests.post(f"http://127.0.0.1:{port}/invocations", json={"inputs": runs.sources})
    assert reply.json() == {"predictions": runs.scored["trained"]}


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_a_version_scored_in_a_gpus_precision_loads_on_a_cpu(runs, precision, tmp_path):
    from teachback.tracking.pyfunc import _load_pyfunc

    stored = runs.workspace.load("final-en-ha/2", tmp_path).model_config
    on_a_gpu = stored | {"device": "cpu", "decoding": {"beam_size": 2, "precision": precision}}
    model = _load_pyfunc("", on_a_gpu)
    assert model.predict(runs.sources, {"direction": "en-ha"}) == runs.scored["trained"]


class TestAnUnusableFinal:
    def test_is_called_so_and_does_not_become_champion(self, runs):
        assert "final en-ha is unusable: on dev" in runs.first_output
        for name in ("summary.txt", "index.html"):
            assert "en-ha is unusable" in (runs.untrained.folder / "reports" / name).read_text()
        assert runs.untrained.aliases() == {"candidate": 1}
        assert "unusable" in runs.untrained.teachback("promote", succeeds=False)
        assert runs.untrained.aliases() == {"candidate": 1}

    def test_leaves_the_place_to_the_first_usable_one(self, runs):
        assert runs.workspace.aliases() == {"champion": 2, "candidate": 3}

    @pytest.mark.parametrize("form", ["teachback", "ctranslate2"])
    def test_is_not_exported(self, runs, form, tmp_path):
        arguments = ("export", tmp_path / "out", "--format", form)
        assert "add --force" in runs.untrained.teachback(*arguments, succeeds=False)
        assert not (tmp_path / "out").exists()

    def test_is_exported_by_force_with_a_card_that_says_so(self, runs, tmp_path):
        runs.untrained.teachback("export", tmp_path / "out", "--force")
        assert "**final en-ha is unusable" in (tmp_path / "out/README.md").read_text()


def test_a_users_text_stays_text_in_the_card(runs, tmp_path):
    from markdown_it import MarkdownIt

    runs.workspace.teachback("export", tmp_path / "out", "--force")
    page = MarkdownIt().render((tmp_path / "out/README.md").read_text())
    assert "&lt;script&gt;alert(1)&lt;/script&gt; [x](y) *trained*" in page


def test_a_card_lists_only_the_text_that_its_model_learnt_from(runs, tmp_path):
    """The monolingual text shaped its vocabulary, but the objective `mt` never reads it."""
    runs.workspace.teachback("export", tmp_path / "out", "--force")
    card = (tmp_path / "out/README.md").read_text()
    assert "| pairs.en-ha.train |" in card
    assert "monolingual" not in card
