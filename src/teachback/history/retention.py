"""Which outputs of the stored runs DVC is told to keep: all, until `teachback gc` releases some.

An output that runs share is listed by only one of them, so that `dvc pull` checks it out once.
"""

from collections.abc import Collection
from pathlib import Path

from teachback.files import remove, write_if_changed
from teachback.history.archive import Archive
from teachback.history.run import Run
from teachback.pipeline import layout
from teachback.pipeline.dvc.cache import open_cache
from teachback.pipeline.dvc.lock import REFERENCES, outputs_of, read_references, write_references
from teachback.pipeline.workspace.machine import in_turn

_LINKS = ".outputs"  # in a run's folder
_RELEASED = "released.txt"  # or a colleague who still has those outputs would list them again


def retain_new_runs(archive: Archive) -> None:
    """It is quick when there are none."""
    if not all((_folder(run) / REFERENCES).exists() for run in archive.stored):
        retain_outputs(archive)


def retain_outputs(archive: Archive) -> None:
    """Lists what no run does yet. One that is nowhere to be had would make `dvc pull` fail."""
    if not archive.stored:
        return
    with in_turn("history"), open_cache() as cache:
        write_if_changed(layout.HISTORY / ".gitignore", f"/*/{_LINKS}/\n")
        references = {run: read_references(_folder(run)) for run in archive.stored}
        listed = {md5 for own in references.values() for md5 in own.values()}
        for run, own in references.items():
            folder, added = _folder(run), {}
            if run is archive.current and run.about.is_complete:  # it is in use again
                remove(folder / _RELEASED)
            is_new, released = not (folder / REFERENCES).exists(), _released(run)
            for path, md5 in _outputs(run).items():
                if md5 in listed or md5 in released:
                    continue
                if cache.holds(md5) or (is_new and archive.objects.has(md5)):
                    added[folder / _LINKS / path] = md5
                    listed.add(md5)
            if added or is_new:
                write_references(folder, own | added)
            cache.link((path, md5) for path, md5 in (own | added).items() if not path.exists())


def release_outputs(archive: Archive, hashes: Collection[str]) -> None:
    with in_turn("history"):
        for run in archive.stored:
            folder = _folder(run)
            if not (own := set(_outputs(run).values()).intersection(hashes)):
                continue
            lines = (f"{md5}\n" for md5 in sorted(own | _released(run)))
            write_if_changed(folder / _RELEASED, "".join(lines))
            references = read_references(folder)
            write_references(folder, {x: md5 for x, md5 in references.items() if md5 not in own})
            remove(*(folder / _LINKS / x for x, md5 in _outputs(run).items() if md5 in own))


def _folder(run: Run) -> Path:
    return layout.HISTORY / run.id


def _outputs(run: Run) -> dict[Path, str]:
    return {x: md5 for entry in run.lock.stages.values() for x, md5 in outputs_of(entry).items()}


def _released(run: Run) -> set[str]:
    file = _folder(run) / _RELEASED
    return set(file.read_text(encoding="utf-8").split()) if file.exists() else set()
