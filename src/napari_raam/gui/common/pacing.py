"""Slow work that must run in the interface's thread, cut up so that the user's events get in between."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from qtpy.QtCore import QTimer

from napari_raam.gui.common.dock import Dock
from napari_raam.gui.common.garbage import postpone_collection

_PAUSE_MS = 5


class Pacer:
    """Qt redraws straight after a change, before it looks at the mouse. Here each gets a turn of its own."""

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self._next: Callable[[], None] | None = None
        self._chore: Callable[[], None] | None = None
        self._redraw, self._pause = (QTimer(dock, singleShot=True, interval=_PAUSE_MS) for _ in range(2))
        dock.listen(self._redraw.timeout, self._on_redraw)
        dock.listen(self._pause.timeout, self._resume)
        dock.on_close.callback(self._thaw)

    @property
    def busy(self) -> bool:
        return self._redraw.isActive() or self._pause.isActive()

    def redraw_later(self) -> None:
        """Put off the redraw that follows the changes of this turn."""
        self._viewer.window._qt_window.setUpdatesEnabled(False)
        self._redraw.start()

    def when_free(self, chore: Callable[[], None]) -> None:
        """Do a chore now or, if this turn is taken, in a later one. It replaces a chore that waits."""
        if self.busy:
            self._chore = chore
        else:
            chore()

    def run(self, steps: Iterator[bool], then: Callable[[], None]) -> None:
        """Take one step a turn, and then call `then`. This replaces any steps that are under way.

        Each step yields whether it changed what is shown.
        """
        self.stop()
        postpone_collection()
        if (shows := next(steps, None)) is None:
            then()
            return
        self._next = partial(self.run, steps, then)
        if shows:
            self.redraw_later()
        else:
            self._pause.start()

    def stop(self) -> None:
        self._next = None

    def _on_redraw(self) -> None:
        self._thaw()
        self._pause.start()

    def _resume(self) -> None:
        chore, self._chore = self._chore, None
        if chore is not None:
            self.redraw_later()
            chore()
        elif self._next is not None:
            self._next()

    def _thaw(self) -> None:
        with suppress(AttributeError, RuntimeError):  # The window may be gone.
            self._viewer.window._qt_window.setUpdatesEnabled(True)
