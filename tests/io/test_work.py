import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from napari_raam import Film, Outlines, Pin, RaamError
from napari_raam.core.shape.raster import fill
from napari_raam.io.runs import from_runs, to_runs
from napari_raam.io.work import edit_work, film_id, load_work, work_folder, work_path


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)))
def test_run_lengths_come_back(mask):
    assert np.array_equal(from_runs(to_runs(mask), mask.shape), mask)


def test_work_comes_back_by_the_pixels_alone(film, bones):
    bones, pins = (
        Outlines(bones, {"femur": [0, 1, 0, 0]}),
        (Pin("tibia", (3.0, 4.5)), Pin("tibia", (9.0, 4.5), (8.0, 2.0))),
    )
    with edit_work(film) as work:
        work.set_blind_mask(np.eye(60, 40, dtype=np.uint8))
        work.blind_polygons.append(bones["tibia"])
        instance = work.instance_for(bones)
        instance.set_review("femur", "corrected", bones)
        instance.set_review("tibia", "rejected", bones)
        instance.set_pins(pins)
    work = load_work(Film(film.pixels.astype(">u2", order="F"), name="moved.dcm"))
    assert np.array_equal(work.blind_spots(), np.eye(60, 40, dtype=bool) | fill(bones["tibia"], (60, 40)))
    (instance,) = work.instances
    assert (list(instance.kept()), instance.pins(), instance.review("tibia")) == (["femur"], pins, "rejected")
    assert np.array_equal(instance.kept()["femur"], bones["femur"])
    assert instance.kept().cuts("femur").tolist() == [False, True, False, False]


def test_work_of_format_1_opens_whole_and_takes_new_pins():
    film = Film(np.arange(48, dtype=np.uint8).reshape(6, 8))
    work_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).parent / "data" / "work-format-1.json", work_path(film_id(film)))
    old, new = (Pin("tibia", (3, 4.5)), Pin("tibia", (1, 2))), Pin("tibia", (2, 2), (2, 3))
    with edit_work(film) as work:
        assert work.instances[0].pins() == old
        work.instances[0].set_pins([*old, new])
    work = load_work(film)
    assert work.instances[0].pins() == (*old, new)
    assert work.instances[0].kept().cuts("femur").tolist() == [False, True, False, False]
    assert np.array_equal(work.blind_mask(), np.eye(6, 8))
    assert (work.spacing, len(work.blind_polygons)) == ((0.2, 0.2), 1)


def test_the_users_settings_apply_once_and_keep_the_films_identity(film):
    with edit_work(film) as work:
        work.inverted, work.spacing, work.laterality = True, (0.1, 0.1), "left"
    shown = work.apply(work.apply(film))
    assert (shown.spacing, shown.spacing_source, shown.laterality) == ((0.1, 0.1), "user", "left")
    assert shown.pixels.argmin() == film.pixels.argmax()
    assert film_id(shown) == film_id(film) != film_id(Film(shown.pixels))


def test_instances_are_known_by_their_place(film, bones):
    work, femur = load_work(film), bones["femur"]
    first, second = work.instance_for({"a": femur}), work.instance_for({"a": femur + 25})
    assert work.find_instance({"b": femur + 27}) is second
    assert work.find_instance({"a": femur - 2}) is first
    assert work.find_instance({"a": femur + 90}) is None
    first.set_review("a", "corrected", {"a": femur + 90})
    assert work.find_instance({"a": femur + 90}) is first


def test_looking_writes_nothing_and_edits_do_not_undo_each_other(film, bones):
    with edit_work(film) as work:
        before = work.digest()
    assert not work_folder().exists()

    def add(_):
        with edit_work(work) as fresh:
            fresh.blind_polygons.append(bones["femur"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    assert len(load_work(film).blind_polygons) == 8
    assert load_work(film).digest() != before


def test_a_bad_change_or_a_newer_file_loses_nothing(film):
    with edit_work(film) as work:
        work.laterality = "left"
    for name, value in (("laterality", "up"), ("spacing", (0, 1))):
        with pytest.raises(RaamError, match="not saved"), edit_work(film) as work:
            setattr(work, name, value)
    path = work_path(work.film_id)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 3}))
    with pytest.raises(RaamError, match="newer napari-raam"), edit_work(film) as work:
        work.laterality = "right"
    assert json.loads(path.read_text())["work"]["laterality"] == "left"
