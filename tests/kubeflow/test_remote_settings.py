"""Remotes as DVC's users set them up."""

import hashlib
import io

import pytest

from teachback.pipeline.dvc.objects import ObjectDamaged, ObjectMissing, Objects, Store, stores_of

TEXT = b"ruwa\n"
MD5 = hashlib.md5(TEXT).hexdigest()


def configured(folder, **remotes):
    (folder / ".dvc").mkdir()
    sections = (f"['remote \"{name}\"']\n{text}\n" for name, text in remotes.items())
    (folder / ".dvc/config").write_text("".join(sections))
    return stores_of(folder)


def holding(folder, content):
    (path := (store := Store(str(folder))).local_file(MD5)).parent.mkdir(parents=True)
    path.write_bytes(content)
    return store


def test_a_remote_inside_another_is_read_and_a_broken_one_spares_it(tmp_path):
    holding(tmp_path / "disk/mt", TEXT)
    stores = configured(
        tmp_path,
        broken="url = remote://absent/mt",
        base=f"url = {tmp_path}/disk",
        inner="url = remote://base/mt",
    )
    assert Objects(stores).read(MD5) == TEXT


@pytest.mark.parametrize(
    ("url", "shared", "private"),
    [
        ("s3://b", {"sse": "aws:kms", "acl": "private", "use_ssl": "False"}, "secret_access_key"),
        ("s3://b", {"sse_kms_key_id": "alias/mt"}, "ssl_verify"),
        ("azure://b", {"account_name": "mt"}, "sas_token"),
        ("ssh://host/b", {"port": "2222", "user": "ada"}, "password"),
    ],
)
def test_settings_that_are_no_secret_are_shared(tmp_path, url, shared, private):
    lines = [f"{key} = {value}" for key, value in {"url": url, **shared, private: "hush"}.items()]
    _, store = configured(tmp_path, store="\n".join(lines))
    assert store.shareable() == Store(url, shared)


def test_an_inner_remote_has_its_bases_settings(tmp_path):
    *_, inner = configured(tmp_path, base="url = s3://b\nsse = AES256", mt="url = remote://base/mt")
    assert inner.shareable() == Store("s3://b/mt", {"sse": "AES256"})
    assert inner.shareable().file_system[0].fs_args["s3_additional_kwargs"] == {
        "ServerSideEncryption": "AES256"
    }


def test_a_version_aware_remote_is_named_as_the_reason(tmp_path):
    stores = configured(tmp_path, store="url = s3://b\nversion_aware = true")
    with pytest.raises(ObjectMissing, match="version_aware, so only `dvc pull`"):
        Objects(stores).read(MD5)


def test_a_damaged_copy_is_passed_over_or_fetched_again_and_never_used(tmp_path, monkeypatch):
    cut, whole = holding(tmp_path / "cut", TEXT[:2]), holding(tmp_path / "whole", TEXT)
    Objects([cut, whole]).copy(MD5, out := tmp_path / "out")
    assert out.read_bytes() == TEXT

    with pytest.raises(ObjectDamaged, match="cut is damaged"):
        Objects([cut]).copy(MD5, out)
    assert not out.exists()

    downloads = iter([TEXT + b"noise", TEXT])
    monkeypatch.setattr(Store, "open", lambda *_: io.BytesIO(next(downloads)))
    assert Objects([whole]).read(MD5) == TEXT
