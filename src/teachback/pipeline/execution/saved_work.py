"""Where a stage saves its work until it succeeds."""

from contextlib import suppress
from pathlib import Path

from teachback.config.trials import Trial
from teachback.files import file_digest, remove, write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.stages.record import JobSpec


class SavedWork:
    """Each variant and seed claims the folder of its latest attempt, which `gc` spares."""

    def __init__(self, spec: JobSpec, trial: Trial) -> None:
        self.folder = layout.RESUME / spec.stage / _key(spec)
        self._claim = layout.CLAIMS / spec.stage / short_hash(trial.flags)

    def claim(self) -> None:
        write_if_changed(self._claim, self.folder.name)

    def discard(self) -> None:
        """Only its own: the user may go back to the settings of any other attempt."""
        remove(self._claim, self.folder)
        with suppress(OSError):  # other attempts are left
            self.folder.parent.rmdir()


def superseded_work() -> list[Path]:
    """The folders of stopped stages that their variant has since started with other settings."""
    claims = layout.CLAIMS.glob("*/[!.]*")
    latest = {layout.RESUME / x.parent.name / x.read_text(encoding="utf-8") for x in claims}
    return sorted(set(layout.RESUME.glob("*/[!.]*")) - latest)


def _key(spec: JobSpec) -> str:
    """Changes with the job's settings, its code, and every byte of its inputs."""
    inputs = spec.job.inputs if spec.job.resumes else []
    files = [path for each in inputs for path in [each, *sorted(each.rglob("*"))] if path.is_file()]
    digests = [(path.as_posix(), file_digest(path, "md5")) for path in files]
    return short_hash([spec.model_dump(), digests])
