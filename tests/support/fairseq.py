"""The official fairseq, for tests to compare with."""

import json
import subprocess
import sys

import pytest

from teachback.fairseq import installation

needs_fairseq = pytest.mark.skipif(not installation.is_installed(), reason="needs `make fairseq`")

_SCORE = """
import json, os, sys
import teachback.fairseq.launcher
import torch
from fairseq import checkpoint_utils
from fairseq.data.data_utils import collate_tokens

results = []
for path, sources, targets in json.load(sys.stdin):
    overrides = {"data": os.path.dirname(path)}
    (model,), _, task = checkpoint_utils.load_model_ensemble_and_task([path], overrides)
    x = [task.src_dict.encode_line(" ".join(s), add_if_not_exist=False).long() for s in sources]
    y = [task.tgt_dict.encode_line(" ".join(t), add_if_not_exist=False).long() for t in targets]
    with torch.no_grad():
        logits, _ = model.eval()(
            collate_tokens(x, 1, left_pad=True),
            torch.tensor(list(map(len, x))),
            collate_tokens(y, 1, eos_idx=2, move_eos_to_beginning=True),
        )
    labels = collate_tokens(y, 1)
    results.append(logits.log_softmax(-1).gather(2, labels[..., None])[labels != 1][:, 0].tolist())
print(json.dumps(results))
"""


def fairseq_log_probabilities(cases):
    """For each (checkpoint beside its dictionaries, sources, targets), all as pieces."""
    given = json.dumps([(str(path), sources, targets) for path, sources, targets in cases])
    return json.loads(_run([sys.executable, "-P", "-c", _SCORE], input=given).splitlines()[-1])


def run_fairseq(folder, command):
    return _run([sys.executable, "-m", "teachback", "fairseq", *command.split()], cwd=folder)


def _run(command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout
