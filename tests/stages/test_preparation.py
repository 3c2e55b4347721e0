import hashlib
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support import toy
from support.workspaces import edit_params, facts, make_workspace, run_without_dvc
from teachback.corpus.folder import read_rows
from teachback.errors import UserError


def append(path, lines):
    toy.write(path, path.read_text(encoding="utf-8").splitlines() + lines)


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path / "workspace", pairs=["en-ha", "en-zu"])


@pytest.fixture
def en_ha(folder):
    return folder / "corpus/parallel/en-ha"


def test_bitext_is_filtered_counted_and_stays_aligned(folder, en_ha):
    other_pairs_test = toy.rows(["en", "zu"], 1, "test")[0][0]
    rows = [
        ("one\u2028two", "ɗaya  biyu"),
        ("", "babu"),
        ("one two", "ɗaya biyu"),
        ("one two", "ɗaya da biyu"),
        ("no", "wannan ya fi tsawo " * 9),
        ("long " * 400, "tsawo " * 400),
        (other_pairs_test.upper() + "!", "wannan gwaji ne"),
        ("three", "uku"),
    ]
    for language, column in zip(("en", "ha"), zip(*rows, strict=True), strict=True):
        toy.write(en_ha / f"train.{language}", column)

    run_without_dvc(folder, "prepare-en-ha")

    assert list(read_rows(folder / "outputs/corpora/bitext/en-ha", ["en", "ha"])) == [
        ("one two", "ɗaya biyu"),
        ("one two", "ɗaya da biyu"),
        ("three", "uku"),
    ]
    assert facts(folder, "prepare-en-ha") == {
        "read": 8,
        "kept": 3,
        "dropped": {"blank": 1, "duplicate": 1, "length ratio": 1, "too long": 1, "held out": 1},
    }


def test_dev_and_test_sentences_leave_the_monolingual_text(folder, en_ha):
    held_out = [(en_ha / f"{part}.ha").read_text().splitlines()[0] for part in ("dev", "test")]
    append(folder / "corpus/mono/ha.txt", [line.title() + "." for line in held_out])
    run_without_dvc(folder, "prepare-ha")
    kept = (folder / "outputs/corpora/monolingual/ha/ha.txt").read_text().lower()
    assert not {line + "." for line in held_out} & set(kept.splitlines())
    assert facts(folder, "prepare-ha")["dropped"]["held out"] >= 2


def test_the_combiner_never_trains_on_the_dev_lines_that_choose_the_final_system(folder, en_ha):
    for language in ("en", "ha"):
        toy.write(en_ha / f"dev.{language}", [f"{language} {line % 450}" for line in range(500)])

    events = run_without_dvc(folder, "held-out-en-ha")

    kept_out, trained_on = (
        list(read_rows(folder / "outputs/held-out/en-ha" / name, ["en", "ha"]))
        for name in ("dev-kept-out", "dev-for-combiner")
    )
    assert len(kept_out) == 250
    assert len(trained_on) > 200
    assert set(kept_out).isdisjoint(trained_on)
    assert not events.warnings


def test_a_small_dev_set_gets_a_warning(folder):
    (warning,) = run_without_dvc(folder, "held-out-en-ha").warnings
    assert "24 dev lines" in warning


def test_sides_of_unequal_length_are_refused_and_leave_no_output(folder, en_ha):
    append(en_ha / "train.ha", ["ƙari"])
    with pytest.raises(UserError, match=r"train\.en has 200 lines but .*train\.ha has 201"):
        run_without_dvc(folder, "ingest-en-ha-train")
    assert not list((folder / "outputs/raw").iterdir())


def test_an_empty_file_is_refused_by_name(folder):
    toy.write(folder / "corpus/mono/ha.txt", ["", " "])
    with pytest.raises(UserError, match=r"corpus/mono/ha\.txt has no text"):
        run_without_dvc(folder, "prepare-ha")


def test_losing_much_text_to_language_identification_warns_and_then_stops(folder):
    append(folder / "corpus/mono/ha.txt", toy.lines("zu", 25, "stray"))
    assert "mostly zu" in run_without_dvc(folder, "prepare-ha").warnings[-1]

    append(folder / "corpus/mono/ha.txt", toy.lines("zu", 100, "more"))
    with pytest.raises(UserError, match=r"mostly zu.*language_id\.accept\.ha.*max_dropped"):
        run_without_dvc(folder, "prepare-ha")

    edit_params(folder, {"language_id.accept": {"ha": ["zu"]}})
    run_without_dvc(folder, "prepare-ha")
    assert facts(folder, "prepare-ha")["kept"] > 200


@pytest.fixture
def served(tmp_path):
    """A folder, and its address on loopback."""
    (root := tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield root, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_fasttext_model_can_come_from_a_path_or_a_checked_url(folder, served):
    root, address = served
    append(folder / "corpus/mono/ha.txt", toy.lines("zu", 5, "stray"))
    run_without_dvc(folder, "train-fasttext")
    model = shutil.copyfile(folder / "outputs/models/fasttext.bin", root / "lid.bin")
    sha256 = hashlib.sha256(model.read_bytes()).hexdigest()

    def prepare(source):
        edit_params(folder, {"language_id.fasttext_model": source})
        run_without_dvc(folder, "prepare-ha")
        return facts(folder, "prepare-ha")["dropped"]["identified as zu"]

    assert prepare(str(model)) == 5
    assert prepare({"path": f"{address}/lid.bin", "sha256": sha256}) == 5
    with pytest.raises(UserError, match=f"has sha256 {sha256}"):
        prepare({"path": f"{address}/lid.bin", "sha256": "0" * 64})
    with pytest.raises(UserError, match=r"absent\.bin could not be downloaded"):
        prepare(f"{address}/absent.bin")
    with pytest.raises(UserError, match="not a fastText model"):
        prepare("corpus/mono/en.txt")
