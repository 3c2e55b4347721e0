"""A command's output is claimed by one job, appears whole, and replaces nothing."""

import errno
from pathlib import Path

import pytest

from teachback.errors import UserError
from teachback.files import creating, new_folder


@pytest.fixture(params=["with links", "without"])
def out(tmp_path, request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "as on FAT")

    if request.param == "without":
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    return tmp_path / "out"


def test_a_file_that_appears_meanwhile_is_kept(out):
    def job():
        with creating(out) as partial:
            partial.write_text("the job's")
            out.write_text("a person's")

    with pytest.raises(UserError, match="appeared meanwhile"):
        job()
    assert [each.read_text() for each in out.parent.iterdir()] == ["a person's"]


@pytest.mark.parametrize("is_there", [False, True])
def test_a_folder_that_fills_meanwhile_is_not_mixed_with_ours(out, is_there):
    def job():
        with new_folder(out) as partial:
            (partial / "ours").touch()
            out.mkdir(exist_ok=True)
            (out / "theirs").touch()

    if is_there:
        out.mkdir()
    with pytest.raises(UserError, match="appeared meanwhile"):
        job()
    assert [each.name for each in out.iterdir()] == ["theirs"]


@pytest.mark.parametrize("is_there", [False, True])
def test_of_two_jobs_with_one_folder_the_second_is_refused(out, is_there):
    if is_there:
        out.mkdir()
    with new_folder(out) as partial:
        (partial / "model").mkdir()
        with pytest.raises(UserError, match="another job"), new_folder(out):
            pass
        (partial / "README.md").touch()
    assert sorted(each.name for each in out.parent.rglob("*")) == ["README.md", "model", "out"]


def test_what_a_killed_job_left_is_cleared_away(out):
    (out.parent / ".out.partial/out").mkdir(parents=True)
    (out.parent / ".out.lock").touch()
    with creating(out) as partial:
        partial.write_text("whole")
    assert [each.read_text() for each in out.parent.iterdir()] == ["whole"]
