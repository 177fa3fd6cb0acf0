from functools import partial

import numpy as np

from napari_raam.io.radiographs import read_radiograph
from napari_raam.io.work import edit_work
from napari_raam.study import batch
from napari_raam.study.exports import export


def test_results_of_an_earlier_release_can_be_exported_and_corrected(finished, model, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(batch, "Recipe", partial(batch.Recipe, version="0.0.1"))
        old = batch.run_batch(model, tmp_path / "films", finished.folder, jobs=1, work=tmp_path / "work")
    assert old.manifest.recipe.version == "0.0.1"
    before = {file: old.record(file).made_from for file in old.manifest.films}

    written, failed = export(old.folder, tmp_path / "export", "labelme")
    assert len(written) == 4 and not failed

    with edit_work(read_radiograph(tmp_path / "films/a.png"), tmp_path / "work") as work:
        work.blind_polygons = [np.array([[0.0, 0], [0, 9], [9, 9]])]
    new = batch.update_study(old.folder, jobs=1)
    assert [file for file in before if new.record(file).made_from != before[file]] == ["a.png"]
    assert new.record("a.png").instances
