"""Ends the runs whose process was killed before it could say so."""

import socket

import psutil

from teachback.tracking import tags
from teachback.tracking.project import Project, every_page


def process_tag(pid: int | None = None) -> str:
    """With its start time, because a process id is used again."""
    process = psutil.Process(pid)
    return f"{socket.gethostname()} {process.pid} {process.create_time():.0f}"


def end_abandoned_runs(project: Project, restarting: str | None = None) -> None:
    """Another machine's run is known to be dead only when its job, `restarting`, starts again."""
    running = "attributes.status = 'RUNNING'"
    for run in every_page(project.client.search_runs, [project.experiment("runs")], running):
        if process := run.data.tags.get(tags.PROCESS):
            is_restarted = restarting and run.data.tags.get(tags.FINGERPRINT) == restarting
            if _is_dead(process) if _is_here(process) else is_restarted:
                project.client.set_terminated(run.info.run_id, "KILLED")


def _is_here(process: str) -> bool:
    return process.split()[0] == socket.gethostname()


def _is_dead(process: str) -> bool:
    try:
        pid = int(process.split()[1])
        return process_tag(pid) != process or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
