"""The tutorials' own commands, on toy text and with the models cut down to its size."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from support import hugging_face, toy
from support.models import TINY
from support.parallel_texts import write_word
from support.workspaces import edit_params, prepared

DOCS = Path(__file__).parents[2] / "docs"
STEPS = ("baseline", "multilingual", "teacher_bt1", "student", "combination")
SMALLER = {
    "training.batch_tokens": 256,
    "multilingual.objectives": ["mt-dae"],
    "student.kd_ratios": [1],
    "decoding.beam_size": 1,
    **{f"{step}.model": TINY.model_dump() for step in STEPS[:2]},
    **{f"{step}.training.updates": 300 if step == "baseline" else 10 for step in STEPS},
}


def write_files(folder):
    workbook = openpyxl.Workbook()
    for number, row in enumerate([("English", "Yoruba"), *toy.rows(["en", "yo"], 300, seed=1)]):
        workbook.active.append([number or "No.", *row])
    workbook.save(folder / "pairs.xlsx")
    for language, name in (("en", "english"), ("yo", "yoruba")):
        toy.write(folder / f"{name}.txt", toy.lines(language, 200, seed=2))


def as_sentences(lines):
    return [f"{line.capitalize()}." for line in lines]


def write_documents(folder):
    """One sentence has no translation. Returns the true pairs."""
    rows = [tuple(as_sentences(row)) for row in toy.rows(["en", "yo"], 300, seed=1)]
    for number, name in enumerate(["farming", "health", "school"]):
        own = rows[100 * number : 100 * (number + 1)]
        write_word(folder / f"english/{name}.docx", [english for english, _ in own])
        write_word(folder / f"yoruba/{name}.docx", [x[1] for x in own if x is not rows[98]])
    write_word(folder / "untranslated/news.docx", as_sentences(toy.lines("en", 200, seed=2)))
    return rows[:98] + rows[99:]


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["sh", "-ec", f"{script}\npwd"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    *output, now_in = result.stdout.splitlines()
    return output, Path(now_in)


def blocks_of(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_tutorial_gets_from_word_files_to_a_translator_and_a_sheet_to_translate(tmp_path):
    rows = write_documents(folder := tmp_path)
    outputs = []
    for language, code in blocks_of("tutorial.md"):
        if language == "python":
            scores = json.loads((tmp_path / "work/reports/scores.json").read_text())
            trained_on = prepared(tmp_path / "work", "en-yo")
            shutil.rmtree(tmp_path / "work")
            code = f"python - <<'END'\n{code}END"
        output, folder = shell(code, folder)
        outputs.append(output)
        if "teachback init" in code:
            edit_params(folder, SMALLER)

    preview, plan, data, _, _, export, python = outputs
    assert preview[0] == "\t".join(rows[0])
    assert len(set(trained_on) & set(rows)) >= max(220, 0.97 * len(trained_on))
    assert "on this machine" in plan[-1]
    assert "Running stage 'report-data':" in data
    assert not any("Running stage 'baseline" in line for line in data)
    assert not any("this is run" in line for line in data)  # history/ has nothing yet
    assert set(export[-1].split()) & set(toy.WORDS["yo"])
    assert set(re.findall(r"\w+", python[0])) & set(toy.WORDS["en"])

    header, *suggested = openpyxl.load_workbook(tmp_path / "next.xlsx").active.values
    assert header[:2] == ("en", "yo")
    assert 90 < sum(len(row[0].split()) for row in suggested) <= 100
    assert {row[0] for row in suggested} <= set(as_sentences(toy.lines("en", 200, seed=2)))

    card = (tmp_path / "translator/README.md").read_text()
    assert f"| test | yo-en | {scores['test']['final']['yo-en']['bleu']:.1f} ± " in card
    assert "| pairs.en-yo.train | english, yoruba | 300 |" in card
    assert "| final-en-yo | chose " in card
    assert str(tmp_path) not in card + (tmp_path / "translator/lineage.json").read_text()


@pytest.mark.workflow
def test_the_fine_tuning_tutorial_ends_with_a_student_and_a_model_for_transformers(tmp_path):
    write_files(folder := tmp_path)
    nllb = hugging_face.nllb(tmp_path / "nllb", d_model=64, init_std=0.05)
    (nllb / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    changes = {
        "training": {"batch_tokens": 256, "warmup_updates": 10},
        "decoding.beam_size": 1,
        "baseline.model": TINY.model_dump(),
        "multilingual.training": {"updates": 600, "validate_every": 300, "warmup_updates": 30}
        | {"optimizer": "muon", "learning_rate": 0.012, "dropout": 0},
        **{f"{x}.training.updates": 300 if x == "baseline" else 10 for x in STEPS[::3]},
        "teacher_bt1.training": {"updates": 10, "validate_every": 10},
        "baseline.training.validate_every": 100,
        "student.training.learning_rate": 0.0001,
        "runtime": {"threads": 1, "parallel_stages": 2},
    }
    outputs = []
    for language, code in blocks_of("fine-tuning.md"):
        code = code.replace("facebook/nllb-200-distilled-600M", "./nllb")
        if language == "python":
            code = f"python - <<'END'\n{code}END"
        output, folder = shell(code, folder)
        outputs.append(output)
        if "teachback init" in code:
            edit_params(folder, changes)

    *_, export, python = outputs
    assert set(export[-1].split()) & set(toy.WORDS["yo"])
    assert set(python[-1].split()) & set(toy.WORDS["yo"])
    scores = json.loads((tmp_path / "yoruba/reports/scores.json").read_text())["test"]
    untuned, tuned = (scores[name]["en-yo"]["chrf"] for name in ("untuned", "mt"))
    assert tuned > untuned + 20
    assert {"baseline", "teacher-bt1", "student"} < scores.keys()
    card = (tmp_path / "student/README.md").read_text()
    assert "cc-by-nc-4.0. That forbids commercial use." in card
