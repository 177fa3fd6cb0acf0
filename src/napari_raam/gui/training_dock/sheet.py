"""The outlines of one object while the user works on them, and how they are saved."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from napari_raam.core.shape.outlines import Outlines, Pin
from napari_raam.core.types import Array
from napari_raam.io.work import FilmWork, InstanceWork, OutlineWork, edit_work
from napari_raam.study.training_set import examples_of


@dataclass(frozen=True)
class Drawing:
    """Outlines, those of them that the model may still move, and the points that it must keep them on."""

    outlines: Outlines = field(default_factory=Outlines)
    proposed: frozenset[str] = frozenset()
    pins: tuple[Pin, ...] = ()

    def is_untouched(self, name: str) -> bool:
        """Tell whether an outline is missing, or is purely the model's."""
        is_pinned = any(pin.outline == name for pin in self.pins)
        return name not in self.outlines or (name in self.proposed and not is_pinned)

    def with_proposal(self, outlines: Outlines) -> "Drawing":
        return replace(self, outlines=self.outlines.merged(outlines), proposed=self.proposed | set(outlines))

    def renamed(self, old: str, new: str) -> "Drawing":
        """Give an outline another name. If that is taken, the two swap."""
        names = {name: {old: new, new: old}.get(name, name) for name in self.outlines}
        points = {names[name]: line for name, line in self.outlines.items()}
        outlines = Outlines(points, {names[name]: self.outlines.cuts(name) for name in names})
        pins = tuple(pin for pin in self.pins if pin.outline not in (old, new))
        return Drawing(outlines, self.proposed - {old, new}, pins)

    def edited(self, outlines: Outlines, pinning: bool) -> "Drawing":
        """Take the user's edit. With `pinning`, a single moved point of a proposal becomes a pin."""
        proposed, pins = set(self.proposed & outlines.keys()), list(self.pins)
        for name in sorted(proposed):
            old, new = self.outlines[name], outlines[name]
            moved = np.flatnonzero(_apart(old, new)) if old.shape == new.shape else None
            if moved is not None and not len(moved):
                continue
            if pinning and moved is not None and len(moved) == 1:
                # Dragging a pinned point again moves its pin.
                reach = 0.5 * np.linalg.norm(np.diff(old, axis=0), axis=1).mean()
                near = [p for p in pins if p.outline == name and np.hypot(*(old[moved[0]] - p.point)) < reach]
                origin = near[0].origin if near else tuple(old[moved[0]].tolist())
                pins = [pin for pin in pins if pin not in near]
                pins.append(Pin(name, tuple(new[moved[0]].tolist()), origin))
            else:
                proposed.remove(name)
        return Drawing(outlines, frozenset(proposed), tuple(pin for pin in pins if pin.outline in proposed))


class Sheet:
    """One object on a film.

    Every change of the user's is saved at once: as a correction if the object is an example already,
    and otherwise as a draft, which is never trained on.
    """

    def __init__(self, work: FilmWork, given: Outlines | None = None, slot: int | None = None) -> None:
        self.work, self._given, self._slot = work, given or Outlines(), slot
        self._history: list[tuple[Drawing, dict[str, OutlineWork]]] = []
        own = self._own(work)
        examples = examples_of("", Path(), [given] if given else [], replace(work, instances=[own]))
        self.is_example = bool(examples)
        self.drawing = Drawing(examples[0].outlines if examples else _draft(own))

    def wanted(self, names: Iterable[str]) -> list[str]:
        """Return those of these outlines that a proposal may add or replace."""
        own = self._own(self.work)
        return [name for name in names if self.drawing.is_untouched(name) and own.review(name) != "absent"]

    def change(self, drawing: Drawing, is_step: bool = True) -> None:
        """Save a change that the user made or asked for. If it is no step, it is undone with the last."""
        before = self.drawing
        with edit_work(self.work) as work:
            own = self._claim(work, drawing.outlines or before.outlines)
            saved = deepcopy(own.outlines)
            for name in before.outlines.keys() - drawing.outlines.keys():
                own.outlines[name] = OutlineWork("rejected" if name in self._given else "unreviewed")
            for name in drawing.outlines:
                # What the model added to an example counts only once it is accepted.
                is_settled = drawing.is_untouched(name) or _same(before.outlines, drawing.outlines, name)
                if not (self.is_example and is_settled):
                    own.set_review(name, "corrected", drawing.outlines)
                if not self.is_example:
                    own.set_review(name, "unreviewed")
        if is_step:
            self._history.append((before, saved))
        self.work, self.drawing = work, drawing

    def accept(self) -> None:
        """Make the outlines an example."""
        drawing = self.drawing
        with edit_work(self.work) as work:
            own = self._claim(work, drawing.outlines)
            for name in drawing.outlines:
                if name not in own.kept() and not _same(self._given, drawing.outlines, name):
                    is_models = drawing.is_untouched(name) and name not in self._given
                    own.set_review(name, "approved" if is_models else "corrected", drawing.outlines)
        self.work, self.drawing, self.is_example = work, Drawing(drawing.outlines), True
        self._history.clear()

    def undo(self) -> bool:
        """Take back the last change, and tell whether there was one."""
        if not self._history:
            return False
        drawing, saved = self._history[-1]
        with edit_work(self.work) as work:
            self._own(work).outlines = saved
        self._history.pop()
        self.work, self.drawing = work, drawing
        return True

    def _own(self, work: FilmWork) -> InstanceWork:
        known = self._slot is not None and self._slot < len(work.instances)
        return work.instances[self._slot or 0] if known else InstanceWork()

    def _claim(self, work: FilmWork, outlines: Outlines) -> InstanceWork:
        if self._slot is None or self._slot >= len(work.instances):
            self._slot = _slot(work, work.instance_for(self._given or outlines))
        return self._own(work)


def sheets_of(work: FilmWork, given: list[Outlines]) -> list[Sheet]:
    """Return a sheet for each object on a film, examples first, or one blank sheet."""
    slots = [_slot(work, work.find_instance(outlines)) for outlines in given]
    sheets = [Sheet(work, outlines, slot) for outlines, slot in zip(given, slots, strict=True)]
    others = (Sheet(work, slot=slot) for slot in range(len(work.instances)) if slot not in slots)
    sheets += [sheet for sheet in others if sheet.drawing.outlines]
    return sorted(sheets, key=lambda sheet: not sheet.is_example) or [Sheet(work)]


def _slot(work: FilmWork, instance: InstanceWork | None) -> int | None:
    return next((slot for slot, each in enumerate(work.instances) if each is instance), None)


def _draft(own: InstanceWork) -> Outlines:
    drafts = {n: replace(w, review="approved") for n, w in own.outlines.items() if w.review == "unreviewed"}
    return InstanceWork(outlines=drafts).kept()


def _apart(old: Array, new: Array) -> Array:
    # A Shapes layer holds float32.
    return np.abs(old - new).max(axis=1) > 0.01


def _same(old: Outlines, new: Outlines, name: str) -> bool:
    return name in old and old[name].shape == new[name].shape and not _apart(old[name], new[name]).any()
