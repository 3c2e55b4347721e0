"""Where a stage saves its work until it succeeds, and what may be removed when it has."""

import shutil
from pathlib import Path

from teachback.config.trials import Trial
from teachback.files import file_digest, write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.stages.record import JobSpec


class SavedWork:
    """Each variant and seed claims the folder of its latest attempt, which the others spare."""

    def __init__(self, spec: JobSpec, trial: Trial) -> None:
        self.folder = layout.RESUME / spec.stage / _key(spec)
        self._claim = layout.CLAIMS / spec.stage / short_hash(trial.flags)

    def claim(self) -> None:
        write_if_changed(self._claim, self.folder.name)

    def discard(self) -> None:
        """With whatever this trial saved under earlier settings."""
        self._claim.unlink(missing_ok=True)
        claimed = {each.read_text(encoding="utf-8") for each in _children(self._claim.parent)}
        spared = claimed - {self.folder.name}
        for each in _children(self.folder.parent):
            if each.name not in spared:
                shutil.rmtree(each, ignore_errors=True)
        if not _children(self.folder.parent):
            shutil.rmtree(self.folder.parent, ignore_errors=True)


def _key(spec: JobSpec) -> str:
    """Changes with the job's settings, its code, and every byte of its inputs."""
    inputs = spec.job.inputs if spec.job.resumes else []
    files = [path for each in inputs for path in [each, *sorted(each.rglob("*"))] if path.is_file()]
    digests = [(path.as_posix(), file_digest(path, "md5")) for path in files]
    return short_hash([spec.model_dump(), digests])


def _children(folder: Path) -> list[Path]:
    return list(folder.glob("[!.]*"))
