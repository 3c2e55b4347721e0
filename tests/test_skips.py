"""CI fails on a skip that is not listed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

IN_A_TEST = "def test_it(): pytest.skip({!r})"
ON_A_TEST = "@pytest.mark.skip(reason={!r})\ndef test_it(): pass"
ON_IMPORT = "pytest.skip({!r}, allow_module_level=True)"


@pytest.mark.parametrize(
    ("skip", "reason", "flags", "outcome"),
    [
        (IN_A_TEST, "needs a GPU", ["--strict-skips"], "1 skipped"),
        (IN_A_TEST, "Chromium is not installed", [], "1 skipped"),
        (IN_A_TEST, "Chromium is not installed", ["--strict-skips"], "1 failed"),
        (ON_A_TEST, "needs `make fairseq`", ["--strict-skips"], "1 error"),
        (ON_IMPORT, "no such module", ["--strict-skips"], "1 error"),
    ],
)
def test_only_a_listed_reason_may_skip(tmp_path, skip, reason, flags, outcome):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{skip.format(reason)}\n")
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parent),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "",
    }
    command = [sys.executable, "-m", "pytest", "-p", "support.skips", *flags]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert outcome in done.stdout.splitlines()[-1]
    assert bool(done.returncode) == (outcome != "1 skipped")
