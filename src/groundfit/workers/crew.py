"""Tasks on this machine: in this process and, once that proves worthwhile, in workers too."""

import multiprocessing
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from groundfit.workers import processes
from groundfit.workers.blas import run_on_one_thread

Task = Callable[[], Any]
Outcomes = queue.Queue[tuple[int, Any, BaseException | None]]  # a task's position, and its result or its error
# Seconds of work before an idle worker is called, and before one is started, so that small jobs pay for neither.
_PATIENCE_FOR_IDLE, _PATIENCE_FOR_NEW = 0.03, 0.3


def _receive(task: Task) -> None:
    """Unpickling a task makes a worker import what it needs, before it is trusted with one."""


def _run_in(worker: processes.Worker, task: Task) -> Any:
    return processes.submit(worker, run_on_one_thread, task).result()


class Crew:
    """Threads that draw from one queue: the first computes here, and each other one feeds a worker."""

    def __init__(self, tasks: Sequence[Task], cores: int) -> None:
        self.tasks, self.waiting = tasks, deque(range(len(tasks)))
        self.finished: Outcomes = queue.Queue()
        self.over, self.lock = threading.Event(), threading.Lock()
        self.starting: list[processes.Worker] = []
        self.serving: list[processes.Worker] = []
        threading.Thread(target=self._work, args=(run_on_one_thread,), daemon=True).start()
        for place in range(min(cores, len(tasks)) - 1):
            patience = _PATIENCE_FOR_IDLE if place < len(processes.idle) else _PATIENCE_FOR_NEW
            threading.Thread(target=self._feed, args=(patience,), daemon=True).start()

    def _work(self, run: Callable[[Task], Any]) -> None:
        while not self.over.is_set():
            try:
                index = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.finished.put((index, run(self.tasks[index]), None))
            except BrokenExecutor:  # the worker was killed, perhaps for its memory, so its task is run here
                self.waiting.appendleft(index)
                if self.over.is_set():
                    return
                run = run_on_one_thread
            except BaseException as error:
                self.finished.put((index, None, error))

    def _feed(self, patience: float) -> None:
        if self.over.wait(patience) or not self.waiting:
            return
        with self.lock:
            if self.over.is_set():
                return
            try:
                self.serving.append(worker := processes.idle.pop())
            except IndexError:
                self.starting.append(worker := processes.new_worker())
            try:
                ready = processes.submit(worker, _receive, self.tasks[0])
            except (RuntimeError, OSError, AssertionError):  # it has died, or this process may start no other
                self._give_up(worker)
                return
        failed = ready.exception()
        with self.lock:
            if self.over.is_set():
                return
            if failed:
                self._give_up(worker)
                return
            if worker in self.starting:
                self.starting.remove(worker)
                self.serving.append(worker)
        self._work(partial(_run_in, worker))

    def _give_up(self, worker: processes.Worker) -> None:
        for team in (self.starting, self.serving):
            with suppress(ValueError):
                team.remove(worker)
        worker.shutdown(wait=False)

    def dismiss(self, complete: bool) -> None:
        """Only workers that are known to be free are kept: Python would wait for any other on its way out."""
        with self.lock:
            self.over.set()
            processes.stop(self.starting)
            if complete and not multiprocessing.parent_process():  # a child waits even for idle ones
                processes.idle.extend(self.serving)
            else:
                processes.stop(self.serving)
