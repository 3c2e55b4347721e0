"""Names, for the report's lineage, the user's files that each stage read."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from teachback.evaluation.report.lineage import Origin, RawFile
from teachback.stages.data.prepare import Prepare
from teachback.stages.record import Record

_GENERATED = "generated phrases"


def with_raw_files(
    origins: Mapping[str, Origin], records: list[Record], names: Mapping[str, str]
) -> dict[str, Origin]:
    """`names` are by the folder of each file's copy."""
    files = {each.stage: list(_read_by(each, names)) for each in records if each.stage in origins}
    return {stage: replace(each, files=files.get(stage, [])) for stage, each in origins.items()}


def _read_by(record: Record, names: Mapping[str, str]) -> Iterator[RawFile]:
    if isinstance(job := record.job, Prepare):
        copies = [files.folder for source in job.sources for files in source.files]
    else:
        copies = [path for path in job.inputs if path.as_posix() in names]
    for copy in dict.fromkeys(each.as_posix() for each in copies):
        yield RawFile(names.get(copy, _GENERATED), copy)
