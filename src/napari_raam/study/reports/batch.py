"""The report of a batch."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from napari_raam.study.reports import plots
from napari_raam.study.reports.page import embedded, write_page
from napari_raam.study.results import Cells, Record, Study, is_trusted, joint_verdict, thumbnail_name
from napari_raam.study.tables import rows_of

EMBEDDED = 200
"""So many thumbnails, the worst, are inside the page. The rest load from the folder beside it."""

_WORST_FIRST = "error", "not found", "check", "accepted"
_PLOTTED = "length", "shaft width", "area", "cortical thickness", "metacarpal index", "joint space width"


def write_report(path: Path, study: Study) -> None:
    """Write the page of thumbnails, the worst first, and plots."""
    ranks = {}
    verdicts: Counter[str] = Counter()
    by_outline: dict[str, Counter[str]] = {name: Counter() for name in study.manifest.names}
    spreads: dict[str, dict[str, array[float]]] = {"misfit": {}, "anomaly": {}}
    to_check = 0
    for file in study.manifest.films:
        record = study.record(file)
        ranks[file] = _rank(record)
        verdicts[record.film["verdict"]] += 1
        to_check += record.film.get("to_check", 0)
        for row in record.results:
            if "outline" in row:
                by_outline[row["outline"]][row["verdict"]] += 1
            for column, values in spreads.items():
                if row.get(column) is not None:
                    values.setdefault(row["verdict"], array("f")).append(row[column])
    judging = [("verdicts of each outline", plots.verdict_bars(by_outline))]
    judging += [(column, plots.histogram(values, column)) for column, values in spreads.items() if values]
    recipe = study.manifest.recipe
    write_page(
        path,
        "batch.html",
        recipe=recipe,
        settings=asdict(recipe.settings),
        total=len(ranks),
        verdicts={verdict: verdicts[verdict] for verdict in _WORST_FIRST},
        to_check=to_check,
        passed_over=len(study.manifest.passed_over),
        cards=_cards(study, sorted(ranks, key=ranks.__getitem__)),
        judging=[(title, embedded(plot, "svg+xml")) for title, plot in judging],
        measures=[
            (title, embedded(plots.measure_boxes(v, title), "svg+xml")) for title, v in _measures(study)
        ],
    )


def _rank(record: Record) -> tuple[bool, int, float, float]:
    """Order films by what still needs a look. What the user has reviewed needs none."""
    open_rows = [row for row in record.results if row.get("review", "unreviewed") == "unreviewed"]
    risk, misfit = (max((row.get(key) or 0 for row in open_rows), default=0) for key in ("risk", "misfit"))
    return not open_rows, _WORST_FIRST.index(joint_verdict(open_rows)), -risk, -misfit


def _cards(study: Study, files: list[str]) -> Iterator[dict[str, Any]]:
    for place, file in enumerate(files):
        record, name = study.record(file), thumbnail_name(file)
        picture = name if name in record.written else ""
        if picture and place < EMBEDDED and (study.folder / name).exists():
            picture = embedded((study.folder / name).read_bytes())
        risks = [row["risk"] for row in record.results if row.get("risk") is not None]
        yield {
            "file": file,
            "verdict": record.film["verdict"],
            "risk": max(risks, default=None),
            "picture": picture,
            "notes": _notes(record.results),
        }


def _notes(rows: list[Cells]) -> list[str]:
    """Say what is of note, with the outlines that share a reason on one line."""
    several = len({row.get("instance") for row in rows}) > 1
    notes: dict[str, list[str]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: -(row.get("risk") or 0)):
        if row["verdict"] == "error":
            return [row["reason"]]
        name = f"{row['outline']} #{row['instance']}" if several else row["outline"]
        if row["review"] != "unreviewed":
            notes[row["review"]].append(name)
        elif row["verdict"] != "accepted":
            notes[row["reason"] or row["verdict"]].append(name)
    return [
        f"{'all outlines' if len(names) == len(rows) > 1 else ', '.join(names)}: {note}"
        for note, names in notes.items()
    ]


def _measures(study: Study) -> list[tuple[str, dict[str, "array[float]"]]]:
    """Collect the values that can be trusted, with millimetres and pixels apart. Single ones need no plot."""
    values: dict[tuple[str, str], dict[str, array[float]]] = defaultdict(dict)
    for row in rows_of(study, "measurements"):
        if is_trusted(row) and row["measure"] in _PLOTTED and row["status"] in ("measured", "collapsed"):
            values[row["measure"], row["unit"]].setdefault(row["structure"], array("f")).append(row["value"])
    order = {name: place for place, name in enumerate(study.manifest.names)}
    for key, own in values.items():
        values[key] = dict(sorted(own.items(), key=lambda item: (order.get(item[0], len(order)), item[0])))
    return [
        (f"{measure} ({unit.replace('2', '²')})" if unit else measure, values[measure, unit])
        for measure, unit in sorted(values, key=lambda key: (_PLOTTED.index(key[0]), key[1]))
        if max(map(len, values[measure, unit].values())) > 1
    ]
