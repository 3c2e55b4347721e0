import pytest

from support.workspaces import minimal_params
from teachback.config.params import load_config, parse_config
from teachback.errors import UserError

DATA = "data: {pairs: {en-no: {train: 'a.{lang}', dev: 'b.{lang}', test: 'c.{lang}'}}}\n"


def complaint(changes):
    with pytest.raises(UserError) as raised:
        parse_config(minimal_params(changes=changes))
    return str(raised.value)


@pytest.mark.parametrize(
    ("key", "suggestion"),
    [
        ("student.training.learning_rat", "learning_rate"),
        ("multilingal", "multilingual"),
        ("data.pairs.en-ha.helpr", "helper"),
        ("student.updates", "student.training.updates"),
    ],
)
def test_an_unknown_key_gets_its_path_and_a_suggestion(key, suggestion):
    assert f"{key}: unknown key; did you mean {suggestion}?" in complaint({key: 1})


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("training.updates", "many", "valid integer"),
        ("training.updates", True, "valid integer"),
        ("training.dropout", 1.5, "less than 1"),
        ("student.kd_ratios", [], "is empty"),
        ("student.kd_ratios", [2, 2.0], "listed twice"),
        ("multilingual.temperature", [1, 2, 3], "[start, end]"),
        ("data.pairs.en-ha.train", {"files": {"en": "a"}}, "one file for each language"),
        ("data.pairs.en-ha.train", {"path": "a", "columns": {"en": 1}}, "a column for each"),
        ("data.pairs.en-ha.train", {"path": "a.{lang}", "md5": "0" * 32}, "share a checksum"),
        ("data.pairs.en-ha.train", {"path": "a", "direction": "en-ha"}, "unknown key"),
        ("data.pairs.en-ha.test", {"path": "a", "references": "b"}, "needs `direction`"),
        ("data.pairs.en-ha.more_tests", {"../x": "a"}, "name a test set"),
        ("filters.scripts", {"ha": "Ajami"}, "not a Unicode script"),
        ("data.pairs.en-ha.directions", ["en-zu"], "not a direction of en-ha"),
        ("data.monolingual.zu", "zu.txt", "no pair has this language"),
        ("combination.with_source", ["en-zu"], "not a primary direction"),
        ("combination.model.encoder_layers", 6, "set combination.init to scratch"),
    ],
)
def test_a_bad_value_gets_its_key_and_the_cause(key, value, cause):
    (line,) = complaint({key: value}).splitlines()[1:]
    assert line.strip().startswith(key)
    assert cause in line


def test_every_mistake_is_listed_at_once():
    assert len(complaint({"training.sed": 1, "decoding.beam_size": 0}).splitlines()) == 3


def test_a_step_overrides_only_the_training_keys_that_it_gives():
    config = parse_config(minimal_params(changes={"student.training.dropout": 0.1}))
    training = config.training_of(config.student)
    assert (training.dropout, training.updates) == (0.1, 10)


def test_yaml_is_read_as_dvc_reads_it(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(DATA + "training: {learning_rate: 5e-4}\nlanguage_id: {languages: {no: cld2}}")
    config = load_config(path)
    assert config.training.learning_rate == 0.0005
    assert config.language_id.languages == {"no": "cld2"}


@pytest.mark.parametrize("mistake", ["training: {updates: 1", DATA])
def test_broken_yaml_is_refused_at_its_line(tmp_path, mistake):
    (path := tmp_path / "params.yaml").write_text(DATA + mistake)
    with pytest.raises(UserError, match="not valid YAML: line 2"):
        load_config(path)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("training: {seed: 2026-13-45}", "line 2: '2026-13-45' is no valid timestamp"),
        ("training: {seed: !!int x}", "line 2: 'x' is no valid int"),
        ("training: " + "[" * 2000 + "]" * 2000, "line 2: values are nested over 50 deep"),
        ("training: " + "[" * 60 + "]" * 60, "line 2: values are nested over 50 deep"),
        ("training: &self {seed: *self}", "line 2: the anchor &self holds itself"),
        ("training: &self {<<: *self}", "line 2: the anchor &self holds itself"),
        (ALIASES, "over 100,000 values"),
        ("training: {{lang}: 1}", "line 2: a key must be a name"),
        ("training:\n\xa0\xa0updates: 5", "line 3: it holds an invisible no-break space (U+00A0)"),
        ("training:\n  updates:\xa05", "line 3: it holds an invisible no-break space"),
        ("training:\n  seed: 1\n\xa0 updates: 5", "line 4: it holds an invisible no-break space"),
        ("training:\n  seed:\xa01\n  updates: 5", "line 3: it holds an invisible no-break space"),
        ("training:\n  upda\u200btes: 5", "line 3: it holds an invisible zero width space"),
        ("training: \x07", "line 2: it holds the control character U+0007"),
        ("# caf\udce9", "line 2: it is not UTF-8"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_yaml_that_cannot_be_read_gets_one_line_with_the_place(tmp_path, mistake, cause):
    (path := tmp_path / "params.yaml").write_text(DATA + mistake, errors="surrogateescape")
    with pytest.raises(UserError) as raised:
        load_config(path)
    (line,) = str(raised.value).splitlines()
    assert cause in line


def test_a_no_break_space_may_be_in_a_comment_or_inside_a_path(tmp_path):
    text = "# Note\xa0: x\ndata:\n  pairs:\n    en-ha:\n      train: 9\u202fam.tsv\n"
    (path := tmp_path / "params.yaml").write_text(text)
    (pair,) = load_config(path).data.pairs.values()
    assert pair.train[0].path == "9\u202fam.tsv"
