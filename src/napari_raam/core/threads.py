"""How the core uses the processor's cores and the memory."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

Value = TypeVar("Value")

_lock = threading.Lock()
_users = 0
_limit: Any = None


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


# Once glibc has freed a block this large, it stops handing each look's arrays back to the system.
np.empty(30 * 2**20, np.uint8)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread.

    Our matrices are so small that its threads cost more than they save, and results would depend on
    their number. The limit is the whole process's, so the last caller to leave lifts it.
    """
    global _users, _limit
    with _lock:
        if not _users:
            _limit = _controller().limit(limits=1)
            # From 3.8 on, threadpoolctl ignores all other threads until this one has left such a block.
            with _controller().limit():
                pass
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                with _limit:  # Leaving it restores the limits, and frees them for other threads.
                    pass


def side_by_side(first: Callable[[], Value], *others: Callable[[threading.Event], None]) -> Value:
    """Do `first` here and each of the others on a thread, and return the value of `first` when all end.

    The others get an event that tells them to stop early, after an error or an interrupt.
    """
    stopped = threading.Event()
    with ThreadPoolExecutor(len(others)) as pool:
        try:
            running = [pool.submit(other, stopped) for other in others]
            value = first()
            for future in as_completed(running):
                future.result()
        finally:
            stopped.set()
    return value
