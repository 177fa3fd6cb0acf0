from types import SimpleNamespace

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import napari_raam as raam
from napari_raam.core.appearance.cover_net import cover_odds
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching import cover


def under_discs(pixels, seed, count=260):
    """Return a film with grey discs all over it, and their mask."""
    rng, film, mask = np.random.default_rng(seed), pixels.astype("f4"), np.zeros(pixels.shape, np.uint8)
    size = round(pixels.size**0.5 / 32)
    for row, col in rng.integers(pixels.shape, size=(count, 2)).tolist():
        cv2.circle(film, (col, row), size, rng.uniform(pixels.min(), pixels.max()), -1)
        cv2.circle(mask, (col, row), size, 1, -1)
    return film, mask > 0


def test_the_net_marks_cover_and_leaves_a_clean_film_alone(clean):
    film, mask = under_discs(clean[0].pixels, 0)
    found = cover_odds(film) > cover.SURE
    assert found[mask].mean() > 0.85 and found[~mask].mean() < 0.1
    assert (cover_odds(clean[0].pixels.astype("f4")) > cover.SURE).mean() < 0.01


def test_the_exposure_does_not_change_what_is_cover(clean):
    film = under_discs(clean[0].pixels, 1)[0]
    np.testing.assert_allclose(cover_odds(16 * film + 64), cover_odds(film), atol=0.05)


@given(st.integers(1, 50), st.integers(1, 50), st.sampled_from([0, 0.3, 1]), st.sampled_from([0, 100]))
def test_any_small_flat_or_blind_view_gets_finite_odds(rows, cols, blind, contrast):
    rng = np.random.default_rng(rows)
    pixels = contrast * rng.random((rows, cols), np.float32)
    pixels[rng.random((rows, cols)) < blind] = np.nan
    odds = cover_odds(pixels)
    assert odds.shape == (rows, cols) and np.isfinite(odds).all()


def test_hiding_cover_keeps_blind_spots_blind_and_the_view_as_it_was(clean):
    film, mask = under_discs(clean[0].pixels, 2)
    film[100:140] = np.nan
    view, before = View(film, (1, 1), (0, 0)), film.copy()
    hidden = np.isnan(cover.without_cover(view, 60).pixels)
    assert hidden[100:140].all() and hidden[mask].mean() > 0.4
    np.testing.assert_array_equal(view.pixels, before)
    assert cover.without_cover(View(clean[0].pixels.astype("f4"), (1, 1), (0, 0)), 60) is None


def test_cover_is_looked_for_only_where_the_edge_is_faint(model, clean, monkeypatch):
    asked = []
    monkeypatch.setattr(cover, "cover_odds", lambda pixels: asked.append(1) or cover_odds(pixels))
    film, truth = clean
    start, covered = {name: truth[name] for name in model.names}, under_discs(film.pixels, 3, 450)[0]
    raam.match(model, film, start=start)
    raam.match(model, covered, start=start, metal="off")
    assert not asked
    raam.match(model, covered, start=start)
    assert len(asked) == 1


def test_a_faint_edge_hints_at_cover_only_with_abrupt_steps_or_if_it_is_very_faint(model, clean):
    film, truth = clean
    part, marks = model.parts[0], truth[model.names[0]] @ [1, 1j]

    def suspect(pixels, share):
        first = SimpleNamespace(support=share * part.calibration.clean_support, marks=marks)
        return cover.may_be_covered(part, View(pixels.astype("f4"), (1, 1), (0, 0)), first)

    covered = under_discs(film.pixels, 4)[0]
    assert [suspect(film.pixels, share) for share in (0.2, 0.3, 0.9)] == [True, False, False]
    assert [suspect(covered, share) for share in (0.2, 0.3, 0.9)] == [True, True, False]
    assert not suspect(np.full(film.pixels.shape, np.nan), 0.3)


def test_the_clearer_first_look_stands(model, clean, monkeypatch):
    film, truth = clean
    start = {name: truth[name] for name in model.names}
    films = [under_discs(film.pixels, seed, 550)[0] for seed in range(6)]

    def support_if_cover_is(odds):
        monkeypatch.setattr(cover, "cover_odds", odds)
        return [raam.match(model, each, start=start).fits[0].coarse.support.mean() for each in films]

    nothing = support_if_cover_is(lambda pixels: np.full(pixels.shape, -9.0))
    assert support_if_cover_is(lambda pixels: np.full(pixels.shape, 9.0)) == nothing
    assert np.mean(support_if_cover_is(cover_odds)) > np.mean(nothing) + 0.05
