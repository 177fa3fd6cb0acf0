"""Work in the background, so that the viewer never freezes."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import psygnal
from qtpy.QtCore import QObject, Qt, Signal

from napari_raam.core.types import Progress
from napari_raam.gui.common.garbage import postpone_collection
from napari_raam.gui.common.notify import report, reported

T = TypeVar("T")


class Cancelled(Exception):
    """Raised by a cancelled job's progress callback, to end its work."""


@dataclass(eq=False)
class _Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    doing: str
    cancelled: bool = False


class _Relay(QObject):
    """Runs calls from any thread in the interface's thread. It outlives every dock."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, call: Callable[[], None]) -> None:
        call()


_relay = cache(_Relay)


class Jobs:
    """A lane of background jobs in which the newest wins: one runs, and at most one waits.

    Its methods, signals and callbacks all belong to the interface's thread; only `work` runs elsewhere.
    """

    progressed = psygnal.Signal(float, str)
    """The share done, and what is being done."""
    idle = psygnal.Signal()

    def __init__(self) -> None:
        self._post = _relay().posted.emit
        self._thread = ThreadPoolExecutor(1, "napari-raam")
        self._running: _Job | None = None
        self._waiting: _Job | None = None
        self._future: Future[None] | None = None
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._running is not None

    def run(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        doing: str = "",
        *,
        failed: Callable[[Exception], object] = report,
        interrupt: bool = True,
    ) -> None:
        """Call `work(progress)` in the background, then `done` with its result or `failed` with its error.

        A waiting job is dropped. The running one is cancelled, unless `interrupt` is false; then it is
        finished and delivered first. A job without `doing` shows no progress bar until it reports some.
        """
        if self._closed:
            return
        if interrupt:
            self.cancel()
        self._waiting = _Job(work, done, failed, doing)
        self._start_next()

    def linger(self, seconds: float) -> None:
        """Hold the interface until the running job ends, but no longer than this."""
        if self._future is not None:
            wait([self._future], seconds)

    def cancel(self) -> None:
        """Deliver nothing that was asked for so far. Running work ends at its next report of progress."""
        self._waiting = None
        if self._running:
            self._running.cancelled = True

    def close(self) -> None:
        self.cancel()
        self._closed = True
        self.progressed.disconnect()
        self.idle.disconnect()
        self._thread.shutdown(wait=False)

    def _start_next(self) -> None:
        if self._running or not (job := self._waiting):
            return
        self._running, self._waiting = job, None
        if job.doing:
            self.progressed.emit(0.0, job.doing)
        self._future = self._thread.submit(self._work, job)
        postpone_collection(self._future)

    def _work(self, job: _Job) -> None:
        def progress(share: float, doing: str) -> None:
            if job.cancelled:
                raise Cancelled
            self._post(partial(self._show_progress, job, share, doing))

        try:
            deliver = partial(job.done, job.work(progress))
        except Exception as error:
            deliver = partial(job.failed, error)
        self._post(partial(self._finish, job, deliver))

    def _show_progress(self, job: _Job, share: float, doing: str) -> None:
        if job is self._running and not job.cancelled:
            self.progressed.emit(float(share), doing or job.doing)

    def _finish(self, job: _Job, deliver: Callable[[], object]) -> None:
        self._running = None
        try:
            if not job.cancelled:
                with reported():
                    deliver()
        finally:
            self._start_next()
            if not self.busy:
                self.idle.emit()
