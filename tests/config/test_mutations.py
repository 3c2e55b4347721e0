"""However params.yaml is damaged, it is loaded or refused with a message."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from support.mutation import FUZZ, mutations
from support.workspaces import changed, minimal_params
from teachback.config.params import load_trials, params_values, parse_config
from teachback.config.schema import Config
from teachback.errors import UserError

PARAMS = b"""\
data:
  pairs:
    en-ha:
      train: [&own "a.{lang}", {path: b.tsv, columns: {en: 1, ha: Hausa}}]  # two
      dev: *own
training: &shared
  seed: [1, 2]
  learning_rate: 5e-4
student:
  training: {updates: 10}
variants:
  wide: {baseline.model.width: 64}
"""
FRAGMENTS = [
    *(bytes([each]) for each in b"\0\t\n\r\"'[]{}:,?-#|>%@`.\\\xff"),
    *(b"*shared", b"&own ", b"<<: ", b"? ", b"---\n", b"%YAML 1.1\n---\n", b"%YAML 1.9\n---\n"),
    *(b"!!set ", b"!!omap ", b"!!binary ", b"!!bool ", b"!!float ", b"!!timestamp ", b"!x ", b"= "),
    *(
        b"2026-13-45",
        b"null",
        b".inf",
        b"0x_",
        b"9" * 5000,
        b"\\U99999999",
        b"\\ud800",
        b"\xc2\xa0",
    ),
]
# Training switches subnormal numbers off for its process, and an earlier test may have trained.
floats = st.floats(allow_subnormal=False)
scalars = st.none() | st.booleans() | st.integers() | floats | st.text(max_size=5)
values = st.recursive(
    scalars | st.sampled_from(["en-ha", "ha", "base", "auto"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(scalars, inner, max_size=2),
    max_leaves=4,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60 * FUZZ)


def dotted_keys(section, above=""):
    for key, value in section.items():
        yield above + key
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{above}{key}.")


KEYS = list(dotted_keys(Config.model_validate(minimal_params()).model_dump(mode="json")))


def test_mutated_bytes_never_give_a_traceback(tmp_path):
    (path := tmp_path / "params.yaml").write_bytes(PARAMS)
    assert list(load_trials(path)) == ["base", "wide"]
    for seed, content in mutations(PARAMS, 300, FRAGMENTS):
        path.write_bytes(content)
        try:
            assert "base" in load_trials(path), seed
        except UserError as error:
            assert "params.yaml" in str(error), seed  # noqa: PT017


@seeded
@given(st.sampled_from(KEYS), values)
def test_any_value_under_any_key_is_taken_or_refused(key, value):
    try:
        assert parse_config(changed(minimal_params(), {key: value})).data.pairs
    except UserError as error:
        assert "params.yaml" in str(error)  # noqa: PT017


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), st.integers() | st.text(max_size=8), max_size=4))
def test_values_come_back_as_they_were_written(written):
    text = json.dumps({key: ascii(x) if isinstance(x, str) else x for key, x in written.items()})
    assert params_values(text) == params_values(text.encode("utf-8-sig")) == json.loads(text)
