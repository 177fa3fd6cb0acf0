import gc
import sys
import threading

import numpy as np
import pytest
from napari.layers import Image, Shapes
from qtpy.QtWidgets import QSpinBox

from napari_raam.core.errors import RaamError
from napari_raam.core.film import Film
from napari_raam.gui.common import convert, garbage
from napari_raam.gui.common.choices import ModelChoice, film_choice
from napari_raam.gui.common.dock import Dock
from napari_raam.gui.common.jobs import Jobs
from napari_raam.gui.common.remembered import remembered

SQUARE = np.array([[2.0, 2], [2, 8], [8, 8], [8, 2]])


@pytest.mark.parametrize(("interrupt", "expected"), [(True, [3]), (False, [1, 3])])
def test_the_newest_job_wins(qtbot, interrupt, expected):
    jobs, gate, results = Jobs(), threading.Event(), []
    for number in (1, 2, 3):
        jobs.run(lambda _, n=number: gate.wait() and n, results.append, interrupt=interrupt)
    gate.set()
    qtbot.waitUntil(lambda: not jobs.busy)
    assert results == expected


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python may collect in small steps")
def test_a_full_garbage_collection_waits_until_the_job_is_over(qtbot, monkeypatch):
    monkeypatch.setattr(garbage, "REST_MS", 50)
    gc.collect()
    jobs, gate, kept = Jobs(), threading.Event(), []
    jobs.run(lambda _: gate.wait(), print)
    before = gc.get_stats()[2]["collections"]
    kept += [[None] for _ in range(len(gc.get_objects()) // 2)]
    qtbot.wait(150)
    during = gc.get_stats()[2]["collections"]
    gate.set()
    qtbot.waitUntil(lambda: gc.get_threshold()[2] < garbage.PATIENCE)
    assert before == during < gc.get_stats()[2]["collections"]


def test_bad_input_in_a_job_is_a_notification(qtbot, messages):
    jobs = Jobs()
    jobs.run(lambda _: Film(np.zeros(3), name="a.png"), print)
    qtbot.waitUntil(lambda: not jobs.busy)
    assert messages[0].startswith("a.png: a film is a 2D array")


def test_a_job_shows_progress_and_can_be_cancelled(user, qtbot, messages):
    def endless(progress):
        while not threading.Event().wait(0.01):
            progress(0.4, "Thinking")

    dock = user.open(Dock)
    dock.jobs.run(endless, print)
    qtbot.waitUntil(dock.job_bar.isVisible)
    assert (dock.job_bar.bar.value(), dock.job_bar.doing.text()) == (40, "Thinking")
    user.press(dock, "Cancel")
    user.wait(dock.job_bar.isHidden)
    assert not messages


def test_a_closed_dock_hears_nothing(user, viewer):
    dock, heard = user.open(Dock), []
    dock.listen(viewer.layers.events.inserted, lambda: heard.append("layer"))
    dock.shortcut("Shift-Q", lambda: heard.append("key"))
    for _ in range(2):
        viewer.add_image(np.eye(9))
        user.key("Shift-Q")
        if dock.parent():
            dock.jobs.run(lambda _: "job", heard.append)
            user.close(dock)
    user.wait()
    assert heard == ["layer", "key"]


def test_the_current_film_follows_the_layers_and_keeps_its_layer(user, viewer):
    dock = user.open(Dock)
    films = dock.section().add(film_choice(dock))
    dock.section("Model").add(ModelChoice(dock).widget)
    foreign = viewer.add_image(np.eye(9), name="mine")
    dock.workspace.show_film(Film(np.eye(20), (0.2, 0.1), name="a"))
    dock.workspace.show_film(film := Film(np.eye(30) * 900, name="b"))
    assert [layer.name for layer in viewer.layers] == ["mine", "b"]
    assert dock.workspace.film() is film and films.currentText() == "b"
    assert list(viewer.layers["b"].contrast_limits) == [0, 900]
    user.choose(films, "mine")
    assert dock.workspace.image is foreign
    user.check_fits_a_laptop(dock)
    viewer.layers.clear()
    with pytest.raises(RaamError, match="no film"):
        dock.workspace.film()


def test_the_user_paints_where_the_test_says(user, viewer):
    labels = viewer.add_labels(np.zeros((100, 200), np.uint8), scale=(0.2, 0.1))
    labels.mode, labels.brush_size = "paint", 3
    user.drag(labels, (20, 30), (20, 150))
    assert labels.data[20, 31:150].all() and not labels.data[25:].any()


def test_settings_are_remembered(qtbot):
    remembered("test/number", QSpinBox()).setValue(7)
    assert remembered("test/number", QSpinBox()).value() == 7


def test_a_scale_is_a_pixel_size_only_with_units_of_length():
    assert convert.film_of(Image(np.eye(9), scale=(2, 3))).spacing is None
    film = convert.film_of(Image(np.eye(9), scale=(200, 100), units=("um", "um")))
    assert film.spacing == pytest.approx((0.2, 0.1))


def test_shapes_arrive_in_the_films_pixels_with_their_cuts():
    image = Image(np.eye(9), scale=(0.5, 2), translate=(1, 0))
    shapes = Shapes([SQUARE, SQUARE], shape_type=["polygon", "path"], features={"name": ["", "radius"]})
    outlines = convert.outlines_of(shapes, image, ["radius", "ulna"])
    np.testing.assert_allclose(outlines["ulna"], (SQUARE - (1, 0)) / (0.5, 2))
    assert outlines.cuts("radius").tolist() == [False, False, False, True]
    assert not outlines.cuts("ulna").any()
