"""Pins, edits and reviews, and working through a folder."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QMessageBox

import napari_raam as raam
from napari_raam import samples
from napari_raam.core.shape.scores import distances_to_curve
from napari_raam.gui.match_dock.correcting import bent
from napari_raam.io.work import load_work

BONE = samples.BONES[0]


def side_of(outline):
    """Return a point half way along the bone's right side, and a place six pixels further out."""
    middle = outline[np.abs(outline[:, 0] - outline[:, 0].mean()) < 15]
    point = middle[middle[:, 1].argmax()]
    return point, point + np.array([0, 6])


def gap(point, outline):
    return distances_to_curve(np.array([point]), outline)[0]


def test_a_dragged_point_is_pinned_survives_a_new_run_and_can_be_undone(desk, user, viewer):
    desk.show()
    desk.match()
    before, centre = desk.outline(), viewer.scene.camera.center
    start, end = side_of(before)
    desk.drag(start, end)
    assert gap(end, desk.outline()) < 0.7 and viewer.scene.camera.center == centre
    np.testing.assert_allclose(viewer.layers["pins"].data, [end], atol=0.7)
    desk.match()
    assert gap(end, desk.outline()) < 0.7

    desk.drag(end, end - (0, 3))
    assert len(viewer.layers["pins"].data) == 1, "the pin itself was moved"
    np.testing.assert_allclose(load_work(desk.film).instances[0].pins()[0].origin, start, atol=0.7)
    user.click(desk.layer(), end - (0, 3), modifiers=Qt.KeyboardModifier.ShiftModifier)
    assert not load_work(desk.film).instances[0].pins()
    for _ in range(3):
        desk.key("Ctrl-Z")
    np.testing.assert_allclose(desk.outline(), before, atol=0.01)
    desk.press("Redo")
    assert gap(end, desk.outline()) < 0.7

    user.drag(desk.layer(), (10, 10), (60, 10))
    assert viewer.scene.camera.center != centre, "away from the outline, the mouse still pans"


def test_edits_with_naparis_tools_are_kept(desk, user):
    desk.show()
    desk.match()
    start, end = side_of(desk.outline())
    desk.press("Drag")
    desk.layer().mode, desk.layer().selected_data = "direct", {0}
    user.mouse("hover", desk.layer(), start)
    user.drag(desk.layer(), start, end)
    desk.rest()
    edited = desk.outline()
    assert gap(end, edited) < 1 and desk.cells(desk.dock.reviewing.table)[0][2] == "corrected"
    desk.session.blind.add(samples.sample_metal("ring"))
    desk.match()
    np.testing.assert_array_equal(desk.outline(), edited)

    desk.drag(end, end + np.array([0, 5]))
    moved = np.linalg.norm(desk.outline() - edited, axis=1)
    assert moved.max() > 4 and np.median(moved) < 0.01, "a kept outline only bends"

    desk.layer().mode, desk.layer().selected_data = "select", {0}
    desk.key("Del")
    assert load_work(desk.film).instances[0].review(BONE) == "rejected"
    desk.key("Alt-Z")
    assert len(desk.layer().data) == 1


def test_a_bone_that_was_not_found_can_be_drawn(desk, user, monkeypatch):
    monkeypatch.setattr("napari_raam.gui.match_dock.finding.match_all", lambda *_, **__: [])
    desk.dock.every.setChecked(True)
    desk.show()
    desk.match()
    assert desk.cells(desk.dock.reviewing.table) == [[BONE, "✗ not found", ""]]
    assert desk.dock.reviewing.reason.text()
    desk.press("Drag")
    desk.layer().mode = "add_rectangle"
    user.drag(desk.layer(), (100, 50), (300, 110))
    desk.rest()
    np.testing.assert_allclose(load_work(desk.film).instances[0].kept()[BONE].mean(axis=0), (200, 80), atol=2)
    desk.match()
    assert desk.cells(desk.dock.reviewing.table)[0][2] == "corrected"


def test_each_review_has_a_key_for_one_outline_and_for_the_film(desk):
    desk.show(bones=2)
    desk.user.canvas.native.setFocus()
    desk.match()
    assert not desk.dock.isAncestorOf(desk.dock.window().focusWidget()), (
        "a click leaves the keys to the viewer"
    )

    def reviews():
        (saved,) = load_work(desk.film).instances
        return [saved.review(name) for name in samples.BONES[:2]]

    for key, review in {"K": "approved", "H": "corrected", "N": "rejected", "G": "absent"}.items():
        desk.user.key(key)
        assert reviews() == [review, "unreviewed"]
        desk.user.key(f"Shift-{key}")
        assert reviews() == [review, review]
        assert len(desk.layer().data) == (2 if key in "KH" else 0)
        desk.user.key("J")
        assert reviews() == [review, "unreviewed"]
        desk.user.key("Shift-J")
        desk.user.key("Shift-Up")
    desk.user.key("G")
    desk.user.key("Shift-K")
    assert reviews() == ["absent", "approved"]


def test_work_on_a_folder_is_back_after_a_restart(desk, user, viewer, tmp_path, messages):
    (folder := tmp_path / "films").mkdir()
    for seed in range(3):
        Image.fromarray(samples.sample_film("clean", seed)[0].pixels).save(folder / f"{seed}.png")
    sources = {path: path.read_bytes() for path in folder.iterdir()}

    def go(key):
        user.key(key)
        user.wait(lambda: desk.session.instances and desk.session.at_rest)

    desk.dock.workspace.open(folder)
    desk.rest()
    desk.match()
    desk.key("Shift-K")
    go("Shift-Right")
    assert desk.dock.workspace.path.name == "1.png" and desk.cells(desk.dock.reviewing.table)[0][2] == ""
    desk.press("Paint")
    user.drag(desk.session.blind.brush.layer, (250, 40), (250, 120))
    desk.rest()
    desk.drag(*side_of(desk.outline()))
    outline, painted = desk.outline(), desk.session.blind.mask.copy()

    user.close(desk.dock)
    viewer.layers.clear()
    desk.reopen()
    desk.dock.workspace.open(folder)
    user.wait(lambda: desk.session.instances and desk.session.at_rest)
    assert desk.dock.workspace.path.name == "1.png"
    np.testing.assert_array_equal(viewer.layers["blind spots"].data, painted)
    assert len(viewer.layers["pins"].data) == 1
    assert distances_to_curve(desk.outline(), outline).max() < 2
    go("Shift-Left")
    assert desk.cells(desk.dock.reviewing.table)[0][2] == "approved"
    assert {path: path.read_bytes() for path in folder.iterdir()} == sources and not messages


def test_each_instance_has_its_own_work(desk):
    left, _ = desk.show_two()
    desk.match()
    count = len(desk.layer().data)
    number = int(np.argmin([gap(left.mean(axis=0), line) for line in desk.layer().data]))
    desk.press("Drag")
    desk.user.click(desk.layer(), side_of(desk.outline(index=number))[0])
    desk.user.choose(desk.dock.reviewing.side, "left")
    desk.key("N")
    desk.match()
    assert len(desk.layer().data) == count - 1
    assert min(gap(left.mean(axis=0), line) for line in desk.layer().data) > 50
    assert load_work(desk.film).find_instance({BONE: left}).laterality == "left"


def test_export_asks_before_it_replaces(desk, tmp_path, monkeypatch):
    desk.show()
    desk.match()
    (path := tmp_path / "finger.json").write_text("mine")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path)[:-5], "labelme (*.json)"))
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        assert path.read_text() == "mine"
        monkeypatch.setattr(QMessageBox, "question", lambda *_, answer=answer: answer)
        desk.press("Export…")
    np.testing.assert_allclose(raam.read_outlines(path, desk.film)[BONE], desk.outline(), atol=0.01)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 63), st.floats(-20, 20), st.floats(-20, 20))
def test_a_bend_reaches_its_target_and_leaves_the_far_side(held, down, across):
    turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    circle = 50 * np.column_stack([np.cos(turn), np.sin(turn)])
    result = bent(circle, circle[held], end := circle[held] + (down, across))
    assert result[held] == pytest.approx(end) and result[held - 32] == pytest.approx(circle[held - 32])
