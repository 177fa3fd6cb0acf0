from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from threadpoolctl import ThreadpoolController

from napari_raam.core.threads import single_threaded_blas


def test_the_blas_limit_is_set_and_lifted_by_whichever_thread_comes():
    with single_threaded_blas():
        blas = ThreadpoolController().select(threading_layer="pthreads")
        limited = [library for library in blas.lib_controllers if library.num_threads == 1]
    before = [library.num_threads for library in limited]
    if max(before, default=1) == 1:
        pytest.skip("BLAS has no shared pool of threads here")
    with ThreadPoolExecutor(1) as other, ExitStack() as entered:
        other.submit(entered.enter_context, single_threaded_blas()).result()
        with single_threaded_blas():
            other.submit(entered.close).result()
            assert {library.num_threads for library in limited} == {1}
    assert [library.num_threads for library in limited] == before
