"""Runs a flat list of tasks on this process and, once that proves worthwhile, on worker processes."""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from groundfit.errors import InputError, require_whole

T = TypeVar("T")
Progress = Callable[[int, int], None]  # tasks done, tasks in all
_PATIENCE = 0.3  # seconds of work before any worker starts, so that small jobs never pay for one
_limit_lock = threading.Lock()
_limits: list[Any] = []


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """One BLAS thread: faster on small matrices, and the same sums for any number of workers."""
    with _limit_lock:
        _limits.append(None if _limits else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limit_lock:
            if (outermost := _limits.pop()) is not None:
                outermost.restore_original_limits()


def _run(task: Callable[[], T]) -> T:
    with one_thread():
        return task()


def _prepare(task: Callable[[], object]) -> None:
    """Receiving a task makes a worker import what it needs, before it is trusted with one."""
    _thread_pools()


def _leave_with(parent: int) -> None:
    import signal
    import time

    def watch() -> None:
        if sys.platform == "win32":  # there an orphan keeps its parent's number
            import _winapi

            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=watch, daemon=True).start()


class _Crew:
    """Threads that draw from one queue: the first computes here, and each other one feeds a worker process."""

    def __init__(self, tasks: Sequence[Callable[[], Any]], jobs: int) -> None:
        self.tasks, self.waiting = tasks, deque(range(len(tasks)))
        self.finished: queue.Queue[tuple[int, Any, BaseException | None]] = queue.Queue()
        self.over, self.lock = threading.Event(), threading.Lock()
        self.workers = min(jobs, len(tasks)) - 1
        self.pool: Any = None
        threading.Thread(target=self._work, args=(_run,), daemon=True).start()
        for _ in range(self.workers):
            threading.Thread(target=self._feed, daemon=True).start()

    def _work(self, run: Callable[[Any], Any]) -> None:
        while not self.over.is_set():
            try:
                index = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.finished.put((index, run(self.tasks[index]), None))
            except BaseException as error:
                self.finished.put((index, None, error))

    def _feed(self) -> None:
        if self.over.wait(_PATIENCE) or not self.waiting:
            return
        from joblib.externals.loky import ProcessPoolExecutor

        with self.lock:
            if self.over.is_set():
                return
            self.pool = self.pool or ProcessPoolExecutor(
                self.workers, initializer=_leave_with, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
            )
            ready = self.pool.submit(_prepare, self.tasks[0])
        if ready.exception() is None:
            self._work(lambda task: self.pool.submit(_run, task).result())

    def dismiss(self) -> None:
        with self.lock:
            self.over.set()
            if self.pool:
                self.pool.shutdown(wait=True, kill_workers=True)


class _Cluster:
    """The same service from a Dask scheduler, which reruns the tasks of a worker that dies."""

    def __init__(self, tasks: Sequence[Callable[[], Any]], address: str) -> None:
        try:
            from distributed import Client

            self.client = Client(address, timeout=10, set_as_default=False)
        except ImportError:
            raise InputError("A scheduler needs Dask. Install groundfit with its extra 'cluster'.") from None
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from None
        self.finished: queue.Queue[tuple[int, Any, BaseException | None]] = queue.Queue()
        self.futures = self.client.map(_run, list(tasks), pure=False)
        for index, future in enumerate(self.futures):
            future.add_done_callback(partial(self._collect, index))

    def _collect(self, index: int, future: Any) -> None:
        try:
            self.finished.put((index, future.result(), None))
        except BaseException as error:
            self.finished.put((index, None, error))

    def dismiss(self) -> None:
        self.client.close()


@dataclass(frozen=True)
class Running:
    """Where tasks run. It never changes a result."""

    jobs: int | None = None  # cores to use; by default, all
    progress: Progress | None = None
    scheduler: str | None = None  # a Dask scheduler's address


def run_tasks(
    tasks: Sequence[Callable[[], T]], running: Running, on_result: Callable[[int, T], None] | None = None
) -> list[T]:
    """The tasks' results, in order."""
    # Set here and not only in each task: threadpoolctl obeys just one thread, and this one outlives the crew's.
    with one_thread():
        return _gather(tasks, running, on_result)


def _gather(tasks: Sequence[Callable[[], T]], running: Running, on_result: Callable[[int, T], None] | None) -> list[T]:
    from joblib import cpu_count

    jobs = cpu_count() if running.jobs in (None, -1) else require_whole("jobs", running.jobs, 1, 256)
    crew = _Cluster(tasks, running.scheduler) if running.scheduler else _Crew(tasks, jobs)
    progress = running.progress
    results: dict[int, T] = {}
    try:
        while len(results) < len(tasks):
            if progress:
                progress(len(results), len(tasks))
            try:
                # A timeout keeps Ctrl-C alive on Windows.
                index, result, error = crew.finished.get(timeout=0.25)
            except queue.Empty:
                continue
            if error:
                raise error
            results[index] = result
            if on_result:
                on_result(index, result)
    finally:
        crew.dismiss()
    if progress:
        progress(len(tasks), len(tasks))
    return [results[index] for index in range(len(tasks))]
