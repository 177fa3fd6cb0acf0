"""Time every feature through each interface, beside its peer or a stated baseline, in one run.

    python benchmarks/speed.py [--menpofit PYTHON] [--sam PYTHON] [--only PART ...]

`--menpofit` and `--sam` are the interpreters of environments that have what the peers' scripts in
../shared/bench ask for. Without them those baselines are left out. Run it on an idle machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from accuracy import folds
from common import BENCH, ROOT, cases, table

import napari_raam as raam

SETS = ("metacarpal", "lungs")
PATTERNS = ("none", "p2", "metal")
COMMAND = Path(sys.executable).with_name("napari-raam")
HAND = cases.DATA / "hands" / "films" / "IMG0000030.jpg"
OTHER_SCRIPTS = {"reading": [], "docks": [], "painting": [], "batches": ["cores"]}


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def evaluated(python, code, **environment):
    """Run code in a new process, and return the JSON on its last line."""
    output = subprocess.check_output(
        [python, "-W", "ignore", "-c", code], cwd=BENCH, env=os.environ | environment
    )
    return json.loads(output.splitlines()[-1])


def repeated(statement, count):
    """Return code that prints the times of this statement."""
    once = f"t = time.perf_counter(); {statement}; times.append(time.perf_counter() - t)"
    return f"times = []\nfor _ in range({count}): {once}\nprint(times)"


def quietly(*command):
    """Run a command, and return its peak memory in MB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / 1024


def row(what, ours, baseline, theirs, target, unit="ms"):
    factor = 1000 if unit == "ms" else 1
    return [
        what,
        f"{ours * factor:.3g} {unit}",
        baseline,
        f"{theirs * factor:.3g} {unit}",
        f"{ours / theirs:.2f}",
        target,
    ]


def match_seconds(data, models, method, patterns):
    waiting = iter(models)

    def train(*_):
        model = next(waiting)
        return lambda case: (dict(raam.match(model, case.image, method, start=case.start).outlines), "")

    return np.median([own["ms"] for own in cases.run(cases.DATA / data, train, patterns, every=3)]) / 1000


def matching(args):
    """Both sides are timed by `cases.run`, between the making of the cases, so neither has warm caches."""
    for data in SETS:
        trained = [(model, own) for seed, model, own in folds(data) if seed == 0]
        for fitter, methods, patterns in (
            ("project-out", ("aam", "shape-aam", "raam-plus"), PATTERNS),
            ("patch-igo", ("raam",), ("p2",)),
        ):
            run = f"cases.run(cases.DATA / {data!r}, peer.trainer({fitter!r}), {patterns}, every=3)"
            code = f"import cases, menpofit_peer as peer; print([row['ms'] for row in {run}])"
            theirs = np.median(evaluated(args.menpofit, code)) / 1000 if args.menpofit else np.nan
            for method in methods:
                ours = match_seconds(data, [model for model, _ in trained], method, patterns)
                yield row(f"`{method}`, {data}", ours, f"menpofit `{fitter}`", theirs, 0.5)

        model, (case, *_) = trained[0]
        pad = [round(side * (10**0.5 - 1) / 2) for side in case.image.shape]
        large, start = (
            np.pad(case.image, np.c_[pad, pad], "edge"),
            {n: p + pad for n, p in case.start.items()},
        )
        small = seconds(lambda m=model, c=case: raam.match(m, c.image, start=c.start), 30)
        ours_large = seconds(lambda m=model, film=large, s=start: raam.match(m, film, start=s), 30)
        yield row(f"a film 10 times larger, {data}", ours_large, "the small film", small, 1.2)
        found = seconds(lambda m=model, c=case: raam.match(m, c.image), 5)
        yield row(f"no start, {data}", found, "from a start", small, "")


def training(_args):
    for data in SETS:
        load = f"import time, cases; _, _, i, o = cases.load(cases.DATA / {data!r}); i, o = i[:50], o[:50]; "
        timed = "t = time.perf_counter(); {}; print(time.perf_counter() - t)"
        study = "import ribbon_study as s; " + load + timed.format("s.train(i, o, cases.arc_marks(o))")
        ours = "import napari_raam as r; " + load + timed.format("r.train(i, o)")
        times = [evaluated(sys.executable, code) for code in (ours, study)]
        yield row(f"training on 50, {data}", times[0], "`ribbon_study.py`", times[1], 0.7, "s")


def many_examples(_args):
    """The metacarpals, three times enlarged, on films of 3,000 × 2,500."""
    _, _, images, outlines = cases.load(cases.DATA / "metacarpal")
    with tempfile.TemporaryDirectory() as name:
        folder, figures = Path(name), []
        for count in (50, 500):
            for number in range(count):
                path = folder / f"{number}.tif"
                if number < 50 and not path.exists():
                    film = np.zeros((3000, 2500), np.uint16)
                    large = cv2.resize(images[number].astype(np.uint16) * 16, None, fx=3, fy=3)
                    film[900 : 900 + len(large), 900 : 900 + large.shape[1]] = large
                    cv2.imwrite(str(path), film, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
                elif not path.exists():
                    os.link(folder / f"{number % 50}.tif", path)
                points = {n: 3 * p + 901 for n, p in outlines[number % 50].items()}
                raam.write_outlines(
                    path.with_suffix(".json"), points, raam.read_radiograph(path), overwrite=True
                )
            began = time.perf_counter()
            memory = quietly(COMMAND, "train", folder, folder, "-o", folder.with_name(f"{folder.name}.raam"))
            figures.append(time.perf_counter() - began)
            folder.with_name(f"{folder.name}.raam").unlink()
    yield row(
        f"`napari-raam train`, 500 full-size films ({memory:.0f} MB)",
        figures[1],
        "50 films",
        figures[0],
        12,
        "s",
    )


def starting(_args):
    baseline = seconds(lambda: quietly(sys.executable, "-c", "import numpy, scipy.ndimage"), 7)
    for what, command in {
        "`import napari_raam`": (sys.executable, "-c", "import napari_raam"),
        "`napari-raam --help`": (COMMAND, "--help"),
    }.items():
        yield row(
            what, seconds(lambda c=command: quietly(*c), 7), "importing numpy, scipy.ndimage", baseline, 1.3
        )
    code = (
        f"import time, napari_raam as r\nm, f = r.load_model('hand'), r.read_radiograph({str(HAND)!r})\n"
        + repeated("r.match(m, f)", 4)
    )
    times = evaluated(sys.executable, code)
    yield row("the first hand in a process", times[0], "later ones", np.median(times[1:]), "+0.5 s", "s")
    with tempfile.TemporaryDirectory() as folder:
        # A copy with no bytecode stands for a new installation.
        shutil.copytree(
            Path(raam.__file__).parent, Path(folder, "napari_raam"), ignore=lambda *_: ["__pycache__"]
        )
        first = evaluated(sys.executable, code, PYTHONPATH=folder)[0]
    yield row("the first hand after installing", first, "later ones", np.median(times[1:]), "+3 s", "s")


def hand(args):
    model, paths = raam.load_model("hand"), sorted(HAND.parent.iterdir())[::4]
    films = [raam.read_radiograph(path) for path in paths]
    ours = np.median([seconds(lambda f=film: raam.match(model, f)) for film in films])
    boxes = [
        [*line.min(axis=0).tolist(), *line.max(axis=0).tolist()]
        for line in raam.match(model, films[0]).outlines.values()
    ]
    code = (
        "import time, numpy, sam_peer; from PIL import Image; "
        f"i = numpy.array(Image.open({str(paths[0])!r}).convert('L'))\n"
        + repeated(f"sam_peer.segment(i, {boxes})", 3)
    )
    theirs = np.median(evaluated(args.sam, code)) if args.sam else np.nan
    yield row("21 bones on a full-size film", ours, "SAM 2.1 tiny, given 21 boxes", theirs, 0.2, "s")
    with tempfile.TemporaryDirectory() as folder:
        whole = seconds(lambda: quietly(COMMAND, "match", "hand", HAND, "-o", folder))
    yield row(
        "`napari-raam match`, that film with tables and report", whole, "the match alone", ours, "", "s"
    )


def main():
    parts = {part.__name__: part for part in (matching, training, many_examples, starting, hand)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--menpofit")
    parser.add_argument("--sam")
    parser.add_argument(
        "--only", nargs="+", choices=[*parts, *OTHER_SCRIPTS], default=[*parts, *OTHER_SCRIPTS]
    )
    args = parser.parse_args()
    rows = [line for name, part in parts.items() if name in args.only for line in part(args)]
    table(["what", "time", "against", "its time", "ratio", "target"], rows)
    for name, arguments in OTHER_SCRIPTS.items():
        if name in args.only:
            screen = ["xvfb-run", "-a"] if sys.platform == "linux" and "DISPLAY" not in os.environ else []
            subprocess.run(
                [*screen, sys.executable, ROOT / "benchmarks" / f"{name}.py", *arguments], check=True
            )


if __name__ == "__main__":
    main()
