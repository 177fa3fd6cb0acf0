"""From a film to its outlines: starts, live painting, suggestions, and things going wrong."""

import threading

import numpy as np
import pytest
from qtpy.QtCore import QCoreApplication

import napari_raam as raam
from napari_raam import samples
from napari_raam.core.film import Film
from napari_raam.core.shape.raster import fill
from napari_raam.core.shape.scores import overlap_error

BONE = samples.BONES[0]


def test_the_outline_follows_the_brush_the_eraser_and_undo(desk, user):
    desk.show("ring")
    desk.match("aam")
    misled = desk.outline()
    desk.key("Shift-B")
    brush = desk.session.blind.brush.layer
    assert brush.mode == "paint" and user.viewer.layers.selection.active is brush
    rows, cols = np.nonzero(samples.sample_metal("ring"))
    brush.brush_size = np.ptp(rows) + 8
    stroke = (rows.mean(), cols.min()), (rows.mean(), cols.max())

    user.drag(brush, *stroke, release=False)
    user.wait()
    assert not np.allclose(desk.outline(), misled), "it moves before the button is released"
    user.mouse("release", brush, stroke[1])
    desk.rest()
    painted = desk.outline()
    result = desk.session.instances[0].result
    newest = raam.rematch(desk.session.case.model, result, blind_spots=brush.data)
    np.testing.assert_allclose(painted, newest.outlines[BONE], atol=0.01)
    labels = desk.dock.layers.labels["aam"].layer
    np.testing.assert_array_equal(labels.data, fill(result.outlines[BONE], labels.data.shape))

    brush.mode, brush.brush_size = "erase", 2 * brush.brush_size
    user.drag(brush, *stroke)
    desk.rest()
    np.testing.assert_allclose(desk.outline(), misled, atol=0.01)
    desk.key("Ctrl-Z")
    np.testing.assert_allclose(desk.outline(), painted, atol=0.01)


def test_layers_arrive_one_at_a_time_and_another_film_ends_that(desk, user):
    desk.show()
    desk.dock.match()
    assert len(user.viewer.layers) == 1
    while len(user.viewer.layers) == 1 and desk.session.pacer.busy:
        QCoreApplication.processEvents()
    assert len(user.viewer.layers) == 2
    desk.dock.automatic.setChecked(False)
    desk.show(seed=1)
    assert not desk.session.instances
    desk.match()
    assert len(user.viewer.layers) == 3 and desk.error() < 10
    assert user.viewer.window._qt_window.updatesEnabled()


def test_the_window_is_drawn_again_if_the_dock_closes_between_two_layers(desk, user, viewer):
    desk.show()
    desk.dock.match()
    while len(viewer.layers) == 1 and desk.session.pacer.busy:
        QCoreApplication.processEvents()
    assert not viewer.window._qt_window.updatesEnabled()
    desk.dock.setParent(None)
    assert viewer.window._qt_window.updatesEnabled()


def test_each_layer_has_its_controls_once_and_one_that_never_came_has_none(desk, viewer):
    controls = viewer.window._qt_viewer.controls
    desk.show()
    desk.dock.match()
    while len(controls.widgets) == 1 and desk.session.pacer.busy:
        QCoreApplication.processEvents()
    assert (len(controls.widgets), len(viewer.layers)) == (2, 1)
    desk.dock.automatic.setChecked(False)
    desk.show(seed=1)
    assert set(controls.widgets) == set(viewer.layers)
    desk.match()
    assert controls.count() == 1 + len(viewer.layers) == 4
    viewer.layers.selection.active = desk.layer()
    assert controls.currentWidget().layer is desk.layer()


def test_the_labels_layer_can_still_be_painted_in(desk, user):
    desk.show()
    desk.match()
    (overlay := desk.dock.layers.labels["raam-plus"]).activate("paint")
    overlay.layer.selected_label = 7
    user.drag(overlay.layer, (20, 20), (20, 40))
    assert overlay.layer.data[20, 30] == 7


def test_suggestions_cover_the_metal_and_can_be_taken_back(desk):
    desk.show("plate")
    desk.start_roughly()
    desk.match()
    desk.press("Suggest")
    blind = desk.session.blind
    assert blind.mask[samples.sample_metal("plate")].mean() > 0.8 and blind.mask.mean() < 0.3
    assert blind.brush.layer.mode == "paint" and desk.error() < 10
    desk.key("Ctrl-Z")
    assert not blind.mask.any()


def test_every_instance_is_outlined_and_labelled(desk):
    truths = desk.show_two()
    desk.match()
    found, labels = desk.layer().data, desk.dock.layers.labels["raam-plus"].layer.data
    assert list(desk.layer().features["instance"]) == list(range(1, len(found) + 1))
    for truth in truths:
        errors = [overlap_error(truth, line) for line in found]
        assert min(errors) < 10
        assert labels[tuple(truth.mean(axis=0).astype(int))] == np.argmin(errors) + 1


def test_a_click_a_line_a_polygon_or_a_mask_says_which_object_is_meant(desk, user):
    left, right = desk.show_two()
    desk.dock.every.setChecked(False)
    starts = desk.dock.starts

    def lands_on(truth):
        desk.rest()
        (outline,) = desk.layer().data
        return overlap_error(truth, outline) < 10

    desk.press("Click")
    user.click(starts.clicks.layer, right.mean(axis=0))
    assert lands_on(right)
    desk.press("Line")
    user.drag(starts.shapes.layer, *left[[left[:, 0].argmin(), left[:, 0].argmax()]])
    assert lands_on(left)
    starts.shapes.layer.data = []
    desk.press("Rough polygon")
    for corner in right[:: len(right) // 8]:
        user.mouse("hover", starts.shapes.layer, corner)
        user.click(starts.shapes.layer, corner)
    user.key("Esc")
    assert lands_on(right)
    user.viewer.add_labels(fill(left + 3, desk.film.pixels.shape), name="rough", scale=desk.film.spacing)
    user.choose(starts.choice.widget, "rough")
    desk.match()
    assert lands_on(left)


def test_results_lie_on_a_moved_layer_from_another_source(desk, viewer):
    desk.show()
    desk.match()
    film, desk.truth = samples.sample_film(seed=3)
    image = viewer.add_image(film.pixels, scale=(2, 2), translate=(50, -20))
    desk.user.wait(lambda: desk.layer().data and desk.session.at_rest)
    assert desk.error() < 10
    assert desk.layer().data_to_world((5, 7)) == image.data_to_world((5, 7))
    assert viewer.layers.index(desk.layer()) > viewer.layers.index(image)


def test_a_cancelled_match_changes_nothing(desk):
    desk.show()
    desk.match()
    before = desk.outline()
    desk.user.choose(desk.dock.method, "aam")
    desk.dock.layers.add(("aam",))
    desk.dock.match()
    desk.user.press(desk.dock.job_bar.cancel)
    desk.rest()
    assert desk.session.methods == ("raam-plus",)
    np.testing.assert_array_equal(desk.outline(), before)


def test_a_blind_spot_over_everything_can_be_undone(desk, messages):
    desk.show()
    desk.match()
    desk.session.blind.add(np.ones(desk.film.pixels.shape, bool))
    desk.rest()
    assert messages or desk.session.instances[0].result.verdict != "accepted"
    desk.key("Ctrl-Z")
    assert desk.error() < 10


def test_bad_input_is_a_notification(desk, viewer, messages):
    desk.press("Match")
    assert "there is no film" in messages[-1]
    desk.dock.workspace.show_film(Film(np.zeros((300, 200)), name="blank.png"))
    desk.press("Match")
    assert "blank.png" in messages[-1]
    viewer.add_image(np.zeros((3, 9, 9)), name="stack")
    desk.press("Match")
    assert "stack: a film has two dimensions" in messages[-1]


@pytest.mark.parametrize("mishap", ["rename", "delete results", "delete film", "close dock", "close viewer"])
def test_mishaps_in_the_middle_of_a_match_break_nothing(desk, user, viewer, messages, monkeypatch, mishap):
    desk.show()
    desk.press("Compare")
    desk.press("Paint")
    gate, rematch = threading.Event(), raam.rematch
    monkeypatch.setattr(raam, "rematch", lambda *args, **options: gate.wait() and rematch(*args, **options))
    try:
        user.drag(desk.session.blind.brush.layer, (200, 40), (200, 120))
        assert not desk.session.is_current
        if mishap == "rename":
            for layer in viewer.layers:
                layer.name = "mine"
        elif mishap == "delete results":
            del viewer.layers[1:]
        elif mishap == "delete film":
            del viewer.layers[0]
        elif mishap == "close dock":
            user.close(desk.dock)
        else:
            viewer.close()
    finally:
        gate.set()
    user.qtbot.wait(350)
    user.wait()
    if mishap in ("rename", "delete results"):
        desk.match()
        assert desk.error() < 10 and desk.session.blind.brush.layer.data.any()
    assert not messages


def test_the_dock_fits_a_laptop_in_both_themes(desk, user, viewer):
    desk.show("plate")
    desk.press("Compare")
    for viewer.theme in ("dark", "light"):
        user.check_fits_a_laptop(desk.dock)
