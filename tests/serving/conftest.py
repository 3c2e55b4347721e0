import pytest

from support.translating import old_export


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    return old_export(tmp_path_factory.mktemp("release"))
