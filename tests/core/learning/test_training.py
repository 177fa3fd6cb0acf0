import numpy as np
import pytest

import napari_raam as raam
from napari_raam.core.learning import teaching
from napari_raam.core.learning.folds import deal_folds
from napari_raam.core.shape.raster import fill
from napari_raam.core.shape.scores import overlap_error

BONE = "proximal phalanx"


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setitem(teaching.STEPS, "normal", (8, 8))
    monkeypatch.setitem(teaching.TRIALS, "normal", 8)


def error(model, sample, **options):
    result = raam.match(model, sample[0], **options)
    return max(overlap_error(sample[1][name], result.outlines[name]) for name in sample[1])


def flipped(film, outlines):
    return film.pixels[:, ::-1], {n: p * [1, -1] + [0, film.pixels.shape[1] - 1] for n, p in outlines.items()}


def test_a_dark_object_is_learnt_as_quickly_as_a_bright_one(examples, clean):
    films, outlines = examples
    bright, dark = (raam.train([sign * 1.0 * film.pixels for film in films], outlines) for sign in (1, -1))
    assert [model.nets[0].dark.tolist() for model in (bright, dark)] == [[False], [True]]
    assert error(dark, (-1.0 * clean[0].pixels, clean[1])) < 1.2 * error(bright, clean)


def test_bright_and_dark_outlines_may_share_a_model():
    films, outlines = raam.samples.sample_examples(4, bones=2)
    films = [
        np.where(fill(own[BONE], film.pixels.shape), 0, film.pixels + 1)
        for film, own in zip(films, outlines, strict=True)
    ]
    model = raam.train(films, outlines)
    assert [name for name, dark in zip(model.names, model.nets[1].dark, strict=True) if dark] == [BONE]


@pytest.mark.parametrize("marks", ["mdl", "axis"])
def test_untidy_examples(examples, clean, marks):
    """Any start, direction and number of points; both hands; other sizes, depths and pixel shapes."""
    films, outlines = [], []
    for number, (film, own) in enumerate(zip(*examples, strict=True)):
        pixels, points = (film.pixels, own) if number % 3 else flipped(film, own)
        points = np.roll(points[BONE], 17 * number, axis=0)[:: (1, -2, 2, -1)[number % 4]]
        if number == 4:
            pixels, points = raam.Film(np.repeat(pixels, 3, axis=0), (0.1, 0.3)), points * [3, 1] + [1, 0]
        films.append(pixels / 4095 if number == 5 else pixels)
        outlines.append({BONE: points})
    model = raam.train(iter(films), outlines, marks=marks)
    assert model.summary.mirrored == 4
    assert error(model, clean) < 6
    assert error(model, clean, method="aam") < 8


def test_given_marks_are_kept(examples, clean):
    outlines = [{BONE: own[BONE][::-4]} for own in examples[1]]
    result = raam.match(raam.train(examples[0], outlines, marks="given"), clean[0])
    assert np.median(np.linalg.norm(result.outlines[BONE] - clean[1][BONE][::-4], axis=1)) < 2


@pytest.mark.parametrize("method", ["raam-plus", "raam", "aam", "shape-aam"])
def test_one_example_is_a_start(examples, clean, method):
    assert error(raam.train(examples[0][:1], examples[1][:1]), clean, method=method) < 15


def test_the_same_seed_gives_the_same_model(examples):
    ids = [raam.train(*examples, seed=seed).model_id for seed in (3, 3, 4)]
    assert ids[0] == ids[1] != ids[2]


def test_what_lies_under_a_blind_spot_is_not_learnt(examples):
    films, outlines = (values[:4] for values in examples)
    blind = np.zeros(films[0].pixels.shape, bool)
    blind[240:270] = True
    ids = {
        raam.train(
            [np.where(blind, value, films[0].pixels), *films[1:]], outlines, blind_spots=[blind] + 3 * [None]
        ).model_id
        for value in (0, 4095)
    }
    assert len(ids) == 1


@pytest.mark.parametrize("groups", [(), ((BONE,),)])
def test_examples_may_lack_an_outline(groups):
    films, outlines = raam.samples.sample_examples(8, bones=2)
    outlines[:2] = outlines[0].only([BONE]), outlines[1].only(["middle phalanx"])
    model = raam.train(films, outlines, groups=groups, subjects="aabbccdd")
    assert len(model.parts) == 1 + len(groups)
    assert model.summary.subjects == 4
    assert error(model, raam.samples.sample_film(bones=2)) < 10


def test_many_outlines_make_a_cascade_by_themselves():
    film, truth = raam.samples.sample_hand()
    truth = truth.only(
        [name for name in truth if name[-1] in "234" and "distal" not in name] + ["metacarpal 5"]
    )
    model = raam.train([film], [truth])
    assert model.parts[0].names == tuple(f"metacarpal {finger}" for finger in (2, 3, 4, 5))
    assert len(model.parts) == 7
    turned = {name: np.c_[799 - p[:, 1], p[:, 0]] for name, p in truth.items()}
    assert error(model, (np.rot90(film.pixels), turned)) < 15


def test_a_subject_stays_in_one_fold():
    subjects = np.random.default_rng(0).integers(9, size=40)
    folds = deal_folds(subjects)
    assert all(len(set(folds[subjects == subject])) == 1 for subject in range(9))
    assert set(folds) == {0, 1, 2, 3}


def test_progress_rises_and_can_cancel(examples):
    shares = []
    raam.train(*examples, progress=lambda share, _: shares.append(share))
    assert shares[0] == 0
    assert shares[-1] == 1

    def cancel(share, _):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        raam.train(*examples, progress=cancel)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f, o: ([], []), "no examples"),
        (lambda f, o: (f[:2], o), "only 2 images"),
        (lambda f, o: (f, o[:2]), "more images"),
        (lambda f, o: (f, [*o[:2], {}]), "example-02.*no outlines"),
        (lambda f, o: (f, [*o[:2], {"Proximal phalnx": o[2][BONE]}]), "example-02.*misspelling"),
        (lambda f, o: (f, [*o[:2], {"femur": o[2][BONE]}]), "example-02.*never occur"),
        (lambda f, o: ([*f[:2], np.zeros((400, 168))], o), "example 3.*blank"),
    ],
)
def test_bad_examples(examples, spoil, cause):
    with pytest.raises(raam.RaamError, match=cause):
        raam.train(*spoil(examples[0][:3], examples[1][:3]))


def test_doubtful_examples_are_pointed_out():
    films, outlines = raam.samples.sample_examples(12, bones=2)
    assert raam.doubtful_examples(films, outlines) == []
    outlines[1] = dict(zip(outlines[1], list(outlines[1].values())[::-1], strict=True))
    outlines[4] = outlines[4].merged({BONE: outlines[4][BONE] + [0, 9]})
    films[7], outlines[7] = raam.samples.sample_film("plate", bones=2)
    reasons = {d.index: d.reason for d in raam.doubtful_examples(films, outlines) if d.outline == BONE}
    assert reasons.keys() == {1, 4, 7}
    assert "swapped" in reasons[1]
    assert "slipped" in reasons[4]
    assert "implant" in reasons[7]
