"""Objects, leases and saved work on a real S3 server."""

import hashlib
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import boto3
import pytest
from s3fs import S3FileSystem

from support.events import Listener
from support.submitting import new_remote
from teachback.errors import UserError
from teachback.kubeflow.remote import lease as leases
from teachback.kubeflow.remote.lease import lease
from teachback.kubeflow.remote.resume_mirror import ResumeMirror
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import ObjectMissing, Store, object_path

pytestmark = pytest.mark.services


@pytest.fixture
def remote(services):
    return new_remote(services)


def cached(folder, content):
    """A cache with one object, and the entry of a stage that wrote it."""
    md5 = hashlib.md5(content).hexdigest()
    (path := (cache := Store(str(folder))).local_file(md5)).parent.mkdir(parents=True)
    path.write_bytes(content)
    return cache, {"outs": [{"path": "model", "md5": md5, "size": len(content)}]}, md5


def test_what_another_pod_writes_after_a_listing_is_read(remote):
    remote.write("job/started", b"")
    assert remote.find("job") == ["started"]
    options = remote.store.options
    other = boto3.Session(options["access_key_id"], options["secret_access_key"])
    key = f"{remote.store.url.removeprefix('s3://dvc/')}/job/done"
    other.client("s3", endpoint_url=options["endpointurl"]).put_object(
        Bucket="dvc", Key=key, Body=b"yes"
    )
    assert remote.read("job/done") == b"yes"


def test_an_upload_that_fails_part_way_leaves_nothing(remote, tmp_path, monkeypatch):
    cache, entry, md5 = cached(tmp_path, bytes(20 << 20))  # S3 takes it in three parts
    real, parts = S3FileSystem._call_s3, []

    async def failing(self, method, *arguments, **options):
        if method == "upload_part":
            parts.append(options["PartNumber"])
            if len(parts) == 2:
                raise ConnectionResetError
        return await real(self, method, *arguments, **options)

    monkeypatch.setattr(S3FileSystem, "_call_s3", failing)
    with pytest.raises(UserError, match="ConnectionResetError"):
        remote.push_outputs(entry, cache)
    assert remote.read(object_path(md5)) is None


def test_a_large_file_is_never_in_memory_whole(remote, tmp_path):
    with (large := tmp_path / "large").open("wb") as file:
        file.truncate(size := 160 << 20)
    remote.write("small", b"")  # which connects
    tracemalloc.start()
    try:
        remote.upload("large", large)
        remote.download("large", tmp_path / "copy")
        _, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (tmp_path / "copy").stat().st_size == size
    assert most < size * 0.7


def test_a_cut_object_is_no_result_and_is_replaced(remote, tmp_path):
    cache, entry, md5 = cached(tmp_path, b"weights")
    remote.write(object_path(md5), b"wei")
    assert not remote.has_outputs(entry)
    remote.push_outputs(entry, cache)
    assert remote.has_outputs(entry)

    remote.write(object_path(md5), b"WEIGHTS")
    with pytest.raises(ObjectMissing, match="was damaged"):
        remote.fetch(md5, tmp_path / "out")
    assert not remote.has_outputs(entry)


def test_damaged_saved_work_gives_way_to_an_earlier_attempts(remote, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layout.LOCAL.mkdir(parents=True)
    for state in ("earlier", "later"):
        (folder := tmp_path / state).mkdir()
        with ResumeMirror(remote, "key", folder, Listener()).saving(60):
            (folder / "state").write_text(state)
    (*_, last) = (x for x in remote.find("teachback/resume") if "manifest" not in x)
    remote.write(f"teachback/resume/{last}", b"LATER")

    ResumeMirror(remote, "key", tmp_path / "restored", Listener()).restore()

    assert (tmp_path / "restored/state").read_text() == "earlier"


def test_a_lease_has_one_holder(remote):
    holders, most = [], []

    def hold(_):
        with lease(remote, "lease"):
            holders.append(None)
            remote.find("runs")
            most.append(len(holders))
            holders.pop()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert most == [1] * 4


def test_a_holder_that_was_taken_for_dead_does_not_release_its_successor(remote, monkeypatch):
    monkeypatch.setattr(leases, "SECONDS_BETWEEN_RENEWALS", 600)
    stalled, successor, third = ExitStack(), ExitStack(), ExitStack()
    stalled.enter_context(lease(remote, "lease"))
    monkeypatch.setattr(leases, "SECONDS_UNTIL_ABANDONED", 0.1)
    successor.enter_context(lease(remote, "lease"))
    monkeypatch.setattr(leases, "SECONDS_UNTIL_ABANDONED", 600)
    stalled.close()

    with ThreadPoolExecutor() as pool, third:
        with successor:
            waiting = pool.submit(third.enter_context, lease(remote, "lease"))
            with pytest.raises(TimeoutError):
                waiting.result(timeout=1.5)
        waiting.result()
