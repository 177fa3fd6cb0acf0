"""Keep full garbage collections, which stop a viewer for 0.3 s, out of the time when work is done."""

import gc
from concurrent.futures import Future
from functools import cache
from typing import Any

from qtpy.QtCore import QTimer

REST_MS = 2000
"""How long nothing must have run before a full collection that is due takes place."""

PATIENCE = 500
"""After this many collections of the middle generation, one takes place in spite of the work."""


class _Postponement:
    def __init__(self) -> None:
        self._usual: tuple[int, int, int] | None = None
        self._work: list[Future[Any]] = []
        self._rest = QTimer(singleShot=True)
        self._rest.timeout.connect(self._end)

    def extend(self, *work: Future[Any]) -> None:
        if self._usual is None:
            self._usual = young, middle, old = gc.get_threshold()
            gc.set_threshold(young, middle, max(old, PATIENCE))
        self._work = [future for future in (*self._work, *work) if not future.done()]
        self._rest.start(REST_MS)

    def _end(self) -> None:
        if self._work:
            self.extend()
        elif self._usual is not None:
            usual, self._usual = self._usual, None
            gc.set_threshold(*usual)
            # Only new objects make Python ask whether a collection is due, so make some while all rests.
            _ = [[None] for _ in range(2 * usual[0])]


_postponement = cache(_Postponement)


def postpone_collection(*work: Future[Any]) -> None:
    """Put off full collections until this work is done, and the viewer has rested since."""
    _postponement().extend(*work)
