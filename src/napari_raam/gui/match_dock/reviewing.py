"""Each outline's verdict with its reason, and the user's review."""

from collections import Counter
from functools import partial
from html import escape

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QTableWidgetItem

from napari_raam.core.errors import RaamError
from napari_raam.gui.common import styles
from napari_raam.gui.common.dock import Dock, Section
from napari_raam.gui.common.notify import reported
from napari_raam.gui.common.widgets import button, check, combo, fit_rows, label, row, set_rows, table
from napari_raam.gui.match_dock.case import Instance
from napari_raam.gui.match_dock.session import Session
from napari_raam.io.work import Review

# The review, its button, its key for one outline and for the whole film, and its meaning.
_REVIEWS: tuple[tuple[Review, str, str, str, str], ...] = (
    ("approved", "Approve", "K", "Shift-K", "It is right; keep it as it is"),
    ("corrected", "Corrected", "H", "Shift-H", "It is right after my changes; keep it as it is"),
    ("rejected", "Reject", "N", "Shift-N", "It is wrong; leave it out"),
    ("absent", "Absent", "G", "Shift-G", "There is no such bone: it is replaced, fused or amputated"),
    ("unreviewed", "Reopen", "J", "Shift-J", "Take the review back, so that the outline is matched again"),
)
_SIDES = {"as the film says": None, "left": "left", "right": "right"}


class Reviewing:
    def __init__(self, dock: Dock, section: Section, session: Session) -> None:
        self._session, self._heading = session, section.heading
        self._rows: list[tuple[Instance, str]] = []
        self.table = section.add(
            table(("outline", "verdict", "review"), "Select with Shift-Up and Shift-Down")
        )
        self.reason = section.add(label())
        self.whole_film = check("Whole film", "The buttons review every outline of the film")
        buttons = []
        for review, text, key, film_key, meaning in _REVIEWS:
            tip = f"{meaning} ({key}; {film_key} for the whole film)"
            buttons.append(button(text, tip, partial(self._on_button, review)))
            dock.shortcut(key, partial(self.review, review, whole_film=False))
            dock.shortcut(film_key, partial(self.review, review, whole_film=True))
        section.add(row(*buttons[:3]))
        section.add(row(*buttons[3:], self.whole_film))
        self.side = combo(_SIDES, "Whether the selected object is a left or a right one")
        self.side.activated.connect(lambda _: self._set_side())
        self.table.cellClicked.connect(lambda number, _: session.select(*self._rows[number]))
        dock.shortcut("Shift-Down", partial(self.step, 1))
        dock.shortcut("Shift-Up", partial(self.step, -1))
        dock.listen(session.settled, self._fill)
        dock.listen(session.selection_changed, self._show_selection)

    def review(self, review: Review, whole_film: bool) -> None:
        """Review the selected outline and go on to the next, or review the whole film.

        Approving the whole film leaves the outlines alone that already have a review.
        """
        if (selection := self._session.selection()) is None:
            raise RaamError("there is no outline to review yet: match first")
        keeps = review in ("approved", "corrected")
        if keeps and not self._session.is_current:
            raise RaamError("the outline is still being matched; review it when it rests")
        rows = self._rows if whole_film else [selection]
        if keeps and whole_film:
            rows = [(instance, name) for instance, name in rows if instance.work.review(name) == "unreviewed"]
        for instance, name in rows:
            instance.review(name, review)
        self._session.commit(*dict.fromkeys(instance for instance, _ in rows))
        if not whole_film and review != "unreviewed":
            self.step(1)

    def step(self, by: int) -> None:
        if (selection := self._session.selection()) in self._rows:
            number = self._rows.index(selection) + by
            self._session.select(*self._rows[min(max(number, 0), len(self._rows) - 1)])

    def _on_button(self, review: Review) -> None:
        self.review(review, self.whole_film.isChecked())

    @reported()
    def _set_side(self) -> None:
        if selection := self._session.selection():
            selection[0].work.laterality = _SIDES[self.side.currentText()]  # type: ignore[assignment]
            self._session.commit(selection[0])

    def _fill(self) -> None:
        instances = self._session.instances
        self._rows = [(instance, name) for instance in instances for name in instance.names]
        cells = []
        for instance, name in self._rows:
            verdict, review = instance.result.verdicts[name], instance.work.review(name)
            pins = sum(pin.outline == name for pin in instance.pins())
            texts = (
                f"{instances.index(instance) + 1}: {name}" if len(instances) > 1 else name,
                f"{styles.VERDICT_SIGNS[verdict]} {verdict}",
                review if review != "unreviewed" else f"{pins} pin{'s' * (pins > 1)}" if pins else "",
            )
            items = [QTableWidgetItem(text) for text in texts]
            items[1].setData(Qt.ItemDataRole.DecorationRole, QColor(styles.VERDICT_COLOURS[verdict]))
            for item in items:
                item.setToolTip(f"<p>{escape(instance.result.reasons.get(name, ''))}</p>")
            cells.append(items)
        set_rows(self.table, cells)
        # A hand's table scrolls, so the heading tells what is further down.
        counts = Counter(instance.result.verdicts[name] for instance, name in self._rows)
        tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        self._heading.setText(f"Outlines: {tally}" if len(self._rows) > 1 else "Outlines")
        fit_rows(self.table, 7)
        self._show_selection()

    def _show_selection(self) -> None:
        if (selection := self._session.selection()) not in self._rows:
            self.reason.setText("No match yet.")
            return
        instance, name = selection
        self.table.selectRow(self._rows.index(selection))
        self.reason.setText(instance.result.reasons.get(name, ""))
        self.side.setCurrentIndex(list(_SIDES.values()).index(instance.work.laterality))
