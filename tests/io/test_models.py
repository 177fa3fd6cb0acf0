"""Model files. `python tests/io/test_models.py` makes the kept model of the current format, once."""

import dataclasses
import io
import json
import pickle
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import napari_raam as raam
from napari_raam import samples
from napari_raam.core.shape.raster import fill
from napari_raam.io import models

DATA = Path(__file__).parent / "data"


def assert_same(first, second):
    if dataclasses.is_dataclass(first):
        assert type(first) is type(second)
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, tuple):
        assert isinstance(second, tuple)
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, dict):
        assert_same(tuple(first.items()), tuple(second.items()))
    else:
        np.testing.assert_array_equal(first, second, strict=isinstance(first, np.ndarray))


@pytest.fixture
def changed(model_file, tmp_path):
    """Copy the model file with other entries in its manifest, or other members."""

    def write(members=(), **entries):
        with zipfile.ZipFile(model_file) as old, zipfile.ZipFile(tmp_path / "changed.raam", "w") as new:
            content = {name: old.read(name) for name in old.namelist()} | dict(members)
            content["model.json"] = json.dumps(json.loads(content["model.json"]) | entries)
            for name, data in content.items():
                if data is not None:
                    new.writestr(name, data)
        return tmp_path / "changed.raam"

    return write


def test_a_model_comes_back_whole_and_saves_to_the_same_bytes(model, model_file, tmp_path):
    loaded = raam.load_model(model_file)
    assert_same(model, loaded)
    assert loaded.model_id == model.model_id
    loaded.save(tmp_path / "again.raam")
    assert (tmp_path / "again.raam").read_bytes() == model_file.read_bytes()
    with pytest.raises(raam.RaamError, match="exists already"):
        loaded.save(tmp_path / "again.raam")


def test_the_manifest_tells_versions_settings_and_training(model, model_file):
    with zipfile.ZipFile(model_file) as archive:
        manifest = json.loads(archive.read("model.json"))
    assert (manifest["format_version"], manifest["product_version"]) == (3, raam.__version__)
    assert manifest["model"]["settings"]["effort"] == model.settings.effort
    assert manifest["model"]["summary"]["examples"] == model.summary.examples


def test_names_of_files_and_subjects_stay_out(examples, tmp_path):
    films = [dataclasses.replace(film, name="secret.dcm") for film in examples[0][:2]]
    raam.train(films, examples[1][:2], subjects=["secret 1", "secret 2"], effort="quick").save(
        tmp_path / "a.raam"
    )
    with zipfile.ZipFile(tmp_path / "a.raam") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("version", range(1, models.FORMAT_VERSION + 1))
def test_a_kept_model_of_every_format_still_matches(version, clean):
    film, truth = clean
    result = raam.match(raam.load_model(DATA / f"format-{version}.raam"), film)
    assert list(result.outlines) == list(truth)
    for name, points in truth.items():
        found, true = fill(result.outlines[name], film.pixels.shape), fill(points, film.pixels.shape)
        assert (found & true).sum() / (found | true).sum() > 0.85


@pytest.mark.parametrize(("version", "model_id"), [(1, "6f47697c145f"), (2, "451c83fa85c2")])
def test_an_older_model_keeps_its_id_and_can_be_saved_again(tmp_path, version, model_id):
    raam.load_model(DATA / f"format-{version}.raam").save(tmp_path / "again.raam")
    assert raam.load_model(tmp_path / "again.raam").model_id == model_id


def test_a_newer_format_is_refused(changed):
    with pytest.raises(raam.RaamError, match=r"changed\.raam: has format version 99, from a newer"):
        raam.load_model(changed(format_version=99))


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_is_refused_unopened(model, tmp_path, protocol):
    (tmp_path / "a.raam").write_bytes(pickle.dumps(model, protocol))
    with pytest.raises(raam.RaamError, match="is a Python pickle"):
        raam.load_model(tmp_path / "a.raam")


def test_edits_are_refused(changed):
    other = io.BytesIO()
    np.save(other, np.zeros(3))
    for change in (
        {"members": {"arrays/0.npy": other.getvalue()}},
        {"members": {"arrays/1.npy": None}},
        {"model": {}},
    ):
        with pytest.raises(raam.RaamError, match="is damaged"):
            raam.load_model(changed(**change))


def test_damaged_bytes_never_give_another_model(model, model_file, tmp_path):
    content, rng = model_file.read_bytes(), random.Random(0)
    for turn in range(30):
        at = rng.randrange(len(content)) if turn % 2 else len(content) - rng.randrange(1, 1000)
        (tmp_path / "a.raam").write_bytes(content[:at] + (b"\xa5" + content[at + 1 :] if turn % 3 else b""))
        try:
            assert_same(model, raam.load_model(tmp_path / "a.raam"))
        except raam.RaamError as error:
            assert "a.raam: " in str(error)


def test_the_unpacked_size_is_limited(model_file, monkeypatch):
    monkeypatch.setattr(models, "MAX_MODEL_BYTES", model_file.stat().st_size // 2)
    with pytest.raises(raam.RaamError, match="above the limit"):
        raam.load_model(model_file)


def test_built_in_models_go_by_name(model, model_file, monkeypatch):
    monkeypatch.setattr(models, "_BUILT_IN", model_file.parent)
    assert raam.load_model("finger").model_id == model.model_id
    with pytest.raises(raam.RaamError, match=r"fingre: no such model file \(built-in models: finger\)"):
        raam.load_model("fingre")


if __name__ == "__main__":
    small = raam.train(*samples.sample_examples(6), effort="quick", marks_per_outline=32)
    small.save(DATA / f"format-{models.FORMAT_VERSION}.raam")
