"""A language model behind an API, as a teacher and as a row of the tables."""

import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import chdir
from itertools import count
from threading import Barrier, Event

import pytest

from support import toy
from support.chat_api import KEY, chat_api, completion, error, translation
from support.events import Listener
from support.workspaces import (
    checked,
    edit_params,
    facts,
    graph_in,
    graph_of,
    make_workspace,
    minimal_params,
    prepared,
    run_without_dvc,
)
from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.config.outside import LanguageModel
from teachback.config.params import parse_config
from teachback.corpus.folder import read_lines, read_rows
from teachback.errors import Stopped, UserError
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.planning.api_usage import api_usage
from teachback.pretrained.llm.client import ChatClient, Reply
from teachback.pretrained.llm.faults import ReplyFilter, answer_in
from teachback.pretrained.llm.prompt import Question
from teachback.pretrained.prompts import instruction_for
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone
from teachback.translation.translator import load_system

EN_HA = Direction.parse("en-ha")
BT = "bt1-en-ha"  # it translates the Hausa text
ELSEWHERE = {"api": "https://llm.example/v1", "model": "large"}
RECIPE = {
    "data.pairs.en-ha.directions": ["en-ha"],
    "multilingual.enabled": False,
    "back_translation.teacher": "llm",
    "distillation": {"teacher": "llm", "max_lines": 30},
    "student.kd_ratios": 1,
    "combination": {"teacher": "llm", "init": "scratch"},
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEACHBACK_LLM_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def server():
    with chat_api() as started:
        yield started


@pytest.fixture
def api(server, monkeypatch):
    monkeypatch.setattr(server, "paid", [])
    monkeypatch.setattr(server, "answer", server.answer)
    return server


@pytest.fixture(scope="module")
def prompted(server, tmp_path_factory):
    llm = {"pretrained.llm": {"api": server.url, "model": "toy", "examples": 2}}
    folder = make_workspace(tmp_path_factory.mktemp("llm") / "workspace", changes=RECIPE | llm)
    run_without_dvc(folder, "pretrained-llm")
    return folder


@pytest.fixture
def workspace(prompted, tmp_path):
    return shutil.copytree(prompted, tmp_path / "workspace")


def run(workspace, *stages):
    checked(workspace)
    with chdir(workspace):
        for stage in stages:
            run_stage(stage, Listener())


def back_translated(workspace):
    return list(read_rows(workspace / layout.CORPORA / "bt1/en-ha/part-1", ["input", "output"]))


def times_paid(api):
    return set(Counter(json.dumps(each) for each in api.paid).values())


def test_it_teaches_every_step_and_nothing_that_ships_needs_it(workspace, api, tmp_path):
    graph = graph_in(workspace)
    with chdir(workspace):
        planned, _ = api_usage(graph, graph.stages, Runtime())
    run(workspace, *(x for x in graph.stages if not (workspace / layout.record_file(x)).exists()))

    requests = int(planned.split("about ")[1].split()[0])
    assert 0.8 * len(api.paid) < requests < 1.5 * len(api.paid)
    assert times_paid(api) == {1}
    scores = json.loads((workspace / layout.SCORES).read_bytes())["test"]
    assert scores["llm"]["en-ha"]["bleu"] == pytest.approx(100)
    assert "combination" in scores
    assert facts(workspace, "combination-en-ha")["hypothesis_bleu"]["kept_out_dev"][0] > 99
    assert {"kd", "bt1"} <= facts(workspace, "student-en-ha-kd1")["data"].keys()
    assert facts(workspace, "final-en-ha")["means"].keys() == {"baseline", "student"}
    assert facts(workspace, BT)["served_by"] == ["toy-1"]

    bitext = {frozenset(pair) for pair in prepared(workspace, "en-ha")}
    for request in api.paid:
        _, *examples, line = (each["content"] for each in request["messages"])
        assert {frozenset(examples[:2]), frozenset(examples[2:])} <= bitext
        assert line not in examples
        assert len({*line.split()} & {*examples[2].split()}) >= 3
    files = [x for x in workspace.rglob("*") if x.is_file()]
    assert not [x for x in files if KEY.encode() in x.read_bytes()]

    for system in ("pretrained/llm", "combination/en-ha"):
        folder = workspace / layout.MODELS / system
        with pytest.raises(UserError, match="needs the API of toy"):
            write_standalone(folder, EN_HA, CTRANSLATE2_FORMAT, tmp_path / "export")
        with pytest.raises(UserError, match="needs the API of toy"):
            load_system(folder, Decoding(), Runtime())


def test_a_killed_run_against_an_unruly_server_gives_the_right_corpus(workspace, api):
    lines = [line for (line,) in prepared(workspace, "ha")]
    unfit = {
        lines[1]: completion("red dog", "length"),
        lines[20]: completion(f"Sure!\n\n{translation(lines[20])}\nAnything else?"),
        lines[41]: completion(None, refusal="I cannot."),
        lines[60]: completion(lines[60]),
        lines[80]: error(400, "The prompt was filtered", "content_filter"),
        lines[90]: completion(""),
    }
    limited, numbers, killed = set(lines[::7]), count(), Event()
    all_waiting = Barrier(Runtime().api_requests_at_once + 1)

    def answer(line):
        if line in limited:
            limited.remove(line)
            return error(429, "Slow down", headers={"Retry-After": "0.01"})
        if next(numbers) >= 50 and not killed.is_set():
            all_waiting.wait(120)
            killed.wait(120)
            return None
        return unfit.get(line) or completion(f"<think>\nHm: so.\n</think>\n{translation(line)}")

    api.answer = answer
    with subprocess.Popen([sys.executable, "-m", "teachback", "stage", BT], cwd=workspace) as first:
        try:
            all_waiting.wait(120)
        finally:
            first.kill()
    killed.set()
    assert len(api.paid) == 50
    run(workspace, BT)

    assert back_translated(workspace) == [(x, "" if x in unfit else translation(x)) for x in lines]
    assert times_paid(api) == {1}
    dropped = {"refused": 2, "cut": 1, "chat": 1, "copy of the source": 1, "blank": 1}
    assert facts(workspace, BT)["replies"]["dropped"] == dropped
    log = workspace / layout.CORPORA / "bt1/en-ha/part-1/replies.jsonl"
    entry = json.loads(list(read_lines(log))[1])
    assert (entry["reply"]["text"], entry["dropped"]) == ("red dog", "cut")
    assert "from Hausa into English" in entry["request"]["messages"][0]["content"]

    edit_params(workspace, {"back_translation.max_lines": 30})
    run(workspace, BT)
    assert (len(back_translated(workspace)), times_paid(api)) == (30, {1})


def test_a_prompt_has_the_terms_of_its_own_line(workspace, api):
    toy.write(workspace / "terms.tsv", ["en\tha", "bird\ttsuntsu"])
    edit_params(workspace, {"glossary": "terms.tsv", "back_translation.max_lines": 20})
    run(workspace, "ingest-glossary", "glossary", "pretrained-llm", BT)

    ends = [(x["messages"][0]["content"], x["messages"][-1]["content"]) for x in api.paid]
    found = {(told.endswith("\ntsuntsu = bird"), "tsuntsu" in line) for told, line in ends}
    assert found == {(True, True), (False, False)}


def test_a_token_limit_stops_the_run_and_a_new_pod_goes_on(workspace, api, monkeypatch):
    monkeypatch.setattr("teachback.pretrained.llm.teacher._LINES_A_TURN", 10)
    job = graph_in(workspace).stages[BT].job
    edit_params(workspace, {"runtime.api_token_limit": 2000, "runtime.api_requests_at_once": 1})
    with pytest.raises(Stopped, match="2,000 tokens are spent"):
        run(workspace, BT)
    assert len(api.paid) == 20

    shutil.rmtree(workspace / layout.REPLIES)  # a pod gets only its stage's saved work
    edit_params(workspace, {"runtime.api_token_limit": None})
    run(workspace, BT)
    assert graph_in(workspace).stages[BT].job == job
    assert (len(api.paid), times_paid(api)) == (len(back_translated(workspace)), {1})


def test_it_stops_buying_if_no_reply_is_fit(workspace, api, monkeypatch):
    monkeypatch.setattr("teachback.pretrained.llm.teacher._LINES_A_TURN", 10)
    monkeypatch.setattr("teachback.stages.decode.ask._HOPELESS_AFTER", 10)
    api.answer = completion
    with pytest.raises(UserError, match="10 copy of the source"):
        run(workspace, BT)
    assert len(api.paid) == 10


def send(api, **settings):
    model = LanguageModel(**{"api": api.url, "model": "toy"} | settings)
    return ChatClient(model).send(model.request | {"messages": Question("", [], "red").messages})


def test_it_waits_as_long_as_the_server_says(api):
    answers = iter([error(429, "Slow down", headers={"Retry-After": "1"}), completion("ja")])
    api.answer, started = lambda _: next(answers), time.monotonic()
    assert send(api) == Reply("ja", "whole", 100, "toy-1")
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("answer", "settings", "message"),
    [
        (error(400, f"Bad header {KEY}"), {}, r"400: Bad header \*\*\*\. Check"),
        (error(429, "Quota", headers={"Retry-After": "86400"}), {}, "Run again later"),
        ((200, {}, {"error": {"message": "Upstream"}}), {}, "no finished chat completion"),
        (completion("ja", "error"), {}, "no finished chat completion"),
        (None, {"options": {"top_k": 1}}, "Unknown parameter: top_k"),
        (None, {"key_variable": "ABSENT"}, "needs a key; put it in the environment variable ABS"),
        (None, {"key_variable": "WRONG"}, "refuses the key in the environment variable WRONG"),
    ],
)
def test_a_failure_is_explained_without_the_key(api, monkeypatch, answer, settings, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)  # never sent unless it is named
    monkeypatch.setenv("WRONG", f"{KEY}-old")
    api.answer = lambda _: answer
    with pytest.raises(UserError, match=message) as raised:
        send(api, **settings)
    assert KEY not in str(raised.value)
    assert raised.value.__context__ is None


LINE, RIGHT = "the old dog sees fish", "wannan tsoho kare gani kifi"


@pytest.mark.parametrize(
    ("line", "reply", "fault"),
    [
        (LINE, f"\n“{RIGHT}”\n", None),
        (LINE, f"It is Hausa.\n</think>{RIGHT}", None),
        ("the old dog: sees (fish)", "wannan tsoho kare: gani (kifi)", None),
        (LINE, f"Hausa: {RIGHT}", "chat"),
        (LINE, f"{RIGHT} (literally)", "chat"),
        (LINE, f"{RIGHT}\u2028{RIGHT}", "chat"),
        (LINE, f"**{RIGHT}**", "chat"),
        (LINE, "I'm sorry, but I can't help with that.", "chat"),
        (LINE, "<think>It is", "blank"),
        (LINE, f"The old dog sees fish = {RIGHT}", "copy of the source"),
        (LINE, "Ja kare gani kifi.", "copy of an example"),
        (LINE, "red bird eats the small fish", "other language"),
        (LINE, "Старая собака видит рыбу в реке", "other language"),
    ],
)
def test_only_a_translation_is_kept(prompted, line, reply, fault):
    question = Question("", [("red dog sees fish", "ja kare gani kifi")], line)
    reply = Reply(reply, "whole", 1, "toy")
    found = ReplyFilter(prompted / layout.MODELS / "pretrained/llm", "ha").fault(question, reply)
    assert found == fault
    assert fault or line != LINE or answer_in(reply, line) == RIGHT


def test_the_instruction_names_the_languages():
    model = LanguageModel(**ELSEWHERE, instruction="{source} > {target}", languages={"qqq": "Toy"})
    assert instruction_for(model, Direction.parse("sr_Latn-bzd")) == "Serbian (Latin) > Bribri"
    assert instruction_for(model, Direction.parse("en-qqq")) == "English > Toy"


def test_the_plan_says_where_text_goes_and_pods_get_the_key():
    values = minimal_params(changes=RECIPE | {"pretrained.llm": ELSEWHERE})
    assert any("will leave this machine for llm.example" in x for x in graph_of(values).notes)
    config = parse_config(values)
    cluster = config.cluster.with_variables(config.language_models["llm"].variables)
    assert cluster.secrets["teachback"][-2:] == ["HF_TOKEN", "TEACHBACK_LLM_KEY"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pretrained.llm.key_variable": KEY}, "llm.key_variable: give the name"),
        ({"pretrained.llm.api_key": KEY}, "llm.api_key: unknown key"),
        ({"pretrained.llm.api": "localhost:8080"}, "llm.api: write it like"),
        ({"pretrained.llm.hub": "a/b"}, "`api` is for an API, and `hub` is not"),
        ({"pretrained.llm.options": {"stream": True}}, "sets `stream` itself"),
        ({"baseline.init": "llm"}, "cannot be an `init`"),
        ({"selection.final": "combination"}, "cannot call this combination's API"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(UserError, match=message) as raised:
        parse_config(minimal_params(changes=RECIPE | {"pretrained.llm": {**ELSEWHERE}} | changes))
    assert KEY not in str(raised.value)
