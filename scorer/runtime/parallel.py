"""Spreads work over the cores. Threads suffice: inflating and sorting release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from scorer.runtime.progress import progress_log, report_progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WORKER = "scorer-worker"


def cores() -> int:
    """Those that this process may use. Cluster schedulers limit them in one of these two ways."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed or 1, int(limit) if limit.isdecimal() else 32))


def _in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


# Work that is part of a larger task leaves the progress to that.
progress_log.addFilter(lambda _: not _in_worker())


def in_parallel(
    work: Callable[[Item], Outcome], items: Sequence[Item], task: str
) -> Iterator[Outcome]:
    """Like `map`, and never more than a few items ahead, so that memory stays bounded."""
    if _in_worker() or len(items) < 2:
        yield from map(work, items)
        return
    for done, outcome in enumerate(_on_threads(work, items, cores()), 1):
        report_progress(task, done, len(items))
        yield outcome


def _on_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], threads: int
) -> Iterator[Outcome]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(threads, _WORKER)
    try:
        for item in items:
            try:
                pending.append(pool.submit(work, item))
            except RuntimeError as error:  # there is no room for a thread's stack
                raise MemoryError from error
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
