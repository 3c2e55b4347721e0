import os

import pytest
import torch
from filelock import FileLock

from support import toy
from support.events import Listener
from support.server import serving
from support.services import start_services
from support.workspaces import make_workspace, run_without_dvc
from teachback.config.models import Runtime
from teachback.corpus.vocabulary import train_vocabulary
from teachback.stages.job import Context

pytest_plugins = ["support.skips"]

os.environ |= {
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "AWS_EC2_METADATA_DISABLED": "true",
    "OMP_NUM_THREADS": "1",  # for the processes that tests start
}
for address in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):  # never a developer's own server
    os.environ.pop(address, None)
torch.set_num_threads(1)  # each worker has one core


def pytest_make_parametrize_id(val, argname):
    """An archive holds the time that it was made, and the workers must agree on each name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest file goes first, or one worker would wait minutes for the other at the end."""
    items.sort(key=lambda item: item.path.name != "test_retraining.py")


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    """Every toy word is one piece."""
    languages = ["en", "ha", "zu"]
    text = [line for language in languages for line in toy.lines(language, 200, seed=0)]
    out = tmp_path_factory.mktemp("vocabulary") / "toy.model"
    return train_vocabulary(text, out, 500, "bpe", languages)


@pytest.fixture
def context(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    return Context(Listener(), scratch, tmp_path / "resume", Runtime(device="cpu", threads=1))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("teachback.corpus.sources.download.PAUSES_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield server


@pytest.fixture(scope="session")
def services():
    with start_services() as started:
        yield started


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A workspace whose models can translate: en-ha, with en-zu as a helper. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "trained"
    with FileLock(f"{folder}.lock"):  # the workers share it
        if not (folder / "reports/summary.txt").exists():
            train_workspace(folder)
    return folder


def train_workspace(folder):
    make_workspace(
        folder,
        pairs=["en-ha", "en-zu"],
        changes={
            "data.pairs.en-zu.helper": True,
            "training.updates": 60,
            "multilingual.objectives": ["mt-mlm-dae"],
            "multilingual.training.updates": 600,
            "teacher_bt1.training.updates": 200,
            "teacher_bt1.bt_share": 0.25,
            "student.kd_ratios": [1, 4],
            "combination.with_source": ["ha-en"],
            "combination.training.updates": 150,
            "back_translation": {"max_lines": 60, "shards": 2},
        },
    )
    run_without_dvc(folder)
