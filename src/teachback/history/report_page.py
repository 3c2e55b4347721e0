"""reports/index.html: the report, with the name that its run gets only after the last stage."""

from teachback.evaluation.report.page import with_run
from teachback.files import write_if_changed
from teachback.history.archive import Archive
from teachback.history.run import Artifact, Run
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects


def stored_page(run: Run) -> Artifact | None:
    products = run.steps["report"].products if "report" in run.steps else []
    return next((each for each in products if each.path.suffix == layout.PAGE.suffix), None)


def named_page(run: Run, objects: Objects) -> str | None:
    if (page := stored_page(run)) and objects.has(page.md5):
        return with_run(objects.read(page.md5).decode(), f"{run.title} (run {run.id})")
    return None


def write_page(archive: Archive) -> None:
    """Not over the page of an earlier release, which is an output of DVC's."""
    if not (run := archive.current) or not (page := stored_page(run)) or page.path == layout.PAGE:
        return
    if html := named_page(run, archive.objects):
        write_if_changed(layout.PAGE, html)
