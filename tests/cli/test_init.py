import pytest
from dvc.utils.serialize import load_yaml, parse_yaml

from support import toy
from support.parallel_texts import sentence_pairs, sides_of, write_word
from teachback.cli.main import main
from teachback.config.overrides import with_overrides
from teachback.config.params import load_config
from teachback.pipeline.recipe.recipe import build_graph
from teachback.planning.workload import measure_text


def init(folder, *arguments):
    assert main(["init", str(folder), *map(str, arguments)]) == 0
    return load_config(folder / "params.yaml")


@pytest.mark.parametrize("profile", ["demo", "small", "gpu", "wmt21"])
@pytest.mark.parametrize("pairs", ["ha-en", "en-de", "fr-sw,xh-zu"])
def test_every_profile_takes_any_pairs(tmp_path, profile, pairs):
    config = init(tmp_path, "--profile", profile, "--pairs", pairs)
    assert ",".join(map(str, config.data.pairs)) == pairs
    assert "# one student for each" in (tmp_path / "params.yaml").read_text()


def test_a_corpus_folder_is_found_as_it_is(tmp_path):
    corpus = toy.write_corpus(tmp_path / "text", ["en-ha", "en-zu"], monolingual=["ha"])
    data = init(tmp_path / "work", "--corpus", corpus, "--helpers", "en-zu").data
    assert list(map(str, data.directions)) == ["en-ha", "ha-en", "en-zu", "zu-en"]
    assert list(map(str, data.primary_directions)) == ["en-ha", "ha-en"]
    assert list(data.monolingual) == ["ha"]
    assert data.monolingual["ha"][0].path == "../text/corpus/mono/ha.txt"


def test_every_bitext_that_is_given_is_a_source(tmp_path):
    files = [
        toy.write(tmp_path / name, map("\t".join, toy.rows(["en", "ha"], 50, seed=name)))
        for name in ("a.tsv", "b.tsv")
    ]
    flags = ["--bitext", files[0], "--bitext", files[1], "--pairs", "en-ha", "--profile", "demo"]
    (pair,) = init(tmp_path / "work", *flags).data.pairs.values()
    assert [source.path for source in pair.train] == ["../a.tsv", "../b.tsv"]


def test_two_folders_of_documents_are_one_source_that_is_measured_by_its_text(tmp_path):
    rows = sentence_pairs(30)
    for name, side in zip(("english", "hausa"), sides_of(rows), strict=True):
        write_word(tmp_path / name / "a.docx", side)
    folders = [f"en={tmp_path}/english", f"ha={tmp_path}/hausa"]
    config = init(tmp_path / "work", "--documents", *folders, "--pairs=en-ha", "--profile=demo")
    ((source,),) = (pair.train for pair in config.data.pairs.values())
    assert [file.path for file in source.files.values()] == ["../english", "../hausa"]
    characters = sum(len(text) for row in rows for text in row)
    assert measure_text(config, tmp_path / "work").all_bitext == pytest.approx(characters / 4)


@pytest.mark.parametrize("profile", ["demo", "small", "wmt21"])
def test_only_the_directions_that_are_asked_for_get_systems(tmp_path, profile):
    flags = "--pairs en-de,en-ha --pairs bn-hi,xh-zu --directions de-en,hi-bn,en-ha,ha-en"
    config = init(tmp_path, "--profile", profile, *flags.split())
    finals = build_graph(config).systems["final"]
    assert set(map(str, finals)) == {"de-en", "hi-bn", "en-ha", "ha-en"}
    assert [str(pair) for pair, data in config.data.pairs.items() if data.helper] == ["xh-zu"]


def test_an_incomplete_corpus_is_refused_and_nothing_is_made(tmp_path, capsys):
    corpus = toy.write_corpus(tmp_path / "text")
    (corpus / "parallel/en-ha/dev.ha").unlink()
    assert main(["init", str(tmp_path / "work"), "--corpus", str(corpus)]) == 1
    assert "parallel/en-ha/dev.ha" in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_a_corpus_may_lack_dev_and_test(tmp_path):
    corpus = toy.write_corpus(tmp_path)
    for path in corpus.glob("parallel/en-ha/dev.*"):
        path.unlink()
    (pair,) = init(tmp_path, "--corpus", corpus).data.pairs.values()
    assert pair.dev is None
    assert pair.test[0].path == "corpus/parallel/en-ha/test.{lang}"


def test_wmt21_is_ready_to_run_and_says_that_its_addresses_are_unconfirmed(tmp_path, monkeypatch):
    init(tmp_path, "--profile", "wmt21")
    monkeypatch.chdir(tmp_path)
    assert "UNCONFIRMED" in (tmp_path / "params.yaml").read_text()
    assert main(["plan", "--no-estimate"]) == 0
    assert main(["stage", "check"]) == 0


def test_a_workspace_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "params.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "params.yaml already exists" in capsys.readouterr().err
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_a_folders_own_gitignore_is_kept(tmp_path):
    (tmp_path / ".gitignore").write_text("notes.txt")
    init(tmp_path)
    assert (tmp_path / ".gitignore").read_text().startswith("notes.txt\n/outputs/\n")


@pytest.mark.parametrize("command", ["plan", "run", "translate --from en --to ha"])
def test_outside_a_workspace_a_command_says_how_to_make_one(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 1
    assert "teachback init" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_gpu_profile_is_the_small_one_with_larger_models(tmp_path):
    small, gpu = (init(tmp_path / name, "--profile", name) for name in ("small", "gpu"))
    assert gpu.baseline.model.width > small.baseline.model.width
    assert (gpu.data, gpu.cluster.pods.training.gpus) == (small.data, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bitext pairs.tsv", "--pairs en-yo"),
        ("--bitext absent.tsv --pairs en-yo", "absent.tsv is not a file"),
        ("--bitext pairs.tsv --pairs en-yo --monolingual yo.txt", "write en=FILE or yo=FILE"),
        ("--bitext a.docx --pairs en-yo", "write --documents en=FOLDER yo=FOLDER"),
        ("--documents en=a en=b --pairs en-yo", "give one for each language"),
        ("--monolingual yo=yo.txt", "goes with --bitext"),
        ("--bitext pairs.tsv --pairs en-yo --directions en-de", "choose from en-yo, yo-en"),
        ("--pairs en-yo --helpers en-de --directions de-en", "de-en belongs to no pair, or to"),
        ("--directions english", "--directions: 'english' is not two"),
    ],
)
def test_own_files_that_cannot_be_used_are_refused(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.tsv").write_text("a\tb\n")
    assert main(["init", "work", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_vocabularies_get_room_for_a_script_with_thousands_of_characters(tmp_path):
    def written(pairs):
        assert main(["init", str(tmp_path / pairs), "--pairs", pairs]) == 0
        return load_config(tmp_path / pairs / "params.yaml")

    plain, large = written("en-ha").vocabulary, written("en-zh,en-ha")
    sizes = {str(pair): data.vocabulary_size for pair, data in large.data.pairs.items()}
    assert sizes == {"en-zh": plain.pair_size + 5000, "en-ha": None}
    assert large.vocabulary.multilingual_size == plain.multilingual_size + 5000


def test_dvc_can_read_addresses_within_braces_after_they_are_rewritten(tmp_path):
    init(tmp_path, "--profile", "wmt21", "--pairs", "bn-hi")
    dev = load_yaml(tmp_path / "params.yaml")["data"]["pairs"]["bn-hi"]["dev"]
    assert "https://" in str(dev)
    edited = with_overrides((tmp_path / "params.yaml").read_text(), "a: {b: 'https://c'}")
    assert parse_yaml(edited, "params.yaml")["a"] == {"b": "https://c"}
