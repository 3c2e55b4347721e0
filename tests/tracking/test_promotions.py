"""Years of promotions, on the workspace's own store and with `-m services` on PostgreSQL."""

from uuid import uuid4

import pytest

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.history.promotions import PROMOTIONS
from teachback.tracking import tags
from teachback.tracking.project import Project
from teachback.tracking.pyfunc import Pointer, Storage
from teachback.tracking.registry.champions import FinalModel, Holder
from teachback.tracking.registry.models import Registry
from teachback.tracking.registry.promotion import roll_back

POSTGRESQL_LIMIT = 5000


def register(project, name, md5):
    pointer = Pointer(md5=md5, decoding=Decoding(), whereabouts=Storage.of([], []))
    own_tags = {
        tags.MD5: md5,
        tags.STAGE: "final-en-ha",
        tags.RUN: "elsewhere",
        tags.DATE: "2026-01-01T00:00:00+00:00",
        tags.POINTER: pointer.model_dump_json(),
    }
    project.client.create_model_version(name, "s3://models/model", tags=own_tags)


@pytest.fixture
def project(servers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if servers:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", servers.mlflow)
    return Project(f"p{uuid4().hex[:8]}")


def test_fifty_promotions_fit_the_store_and_can_all_be_rolled_back(project):
    project.client.create_registered_model(name := f"{project.name}.final-en-ha")
    for number in range(50):
        register(project, name, f"{number:032x}.dir")
    final = FinalModel(registry := Registry(project), Direction.parse("en-ha"))

    for version in registry.versions_of(final.stage):
        final.award([*final.holders, Holder.of(version)], "it is better")

    assert len(project.client.get_registered_model(name).tags[tags.PROMOTION]) <= POSTGRESQL_LIMIT
    PROMOTIONS.write_text("".join(PROMOTIONS.read_text().splitlines(True)[:-2]))  # not pulled yet
    for number in range(49, 0, -1):
        assert roll_back(final) == f"version {number} is champion again"
