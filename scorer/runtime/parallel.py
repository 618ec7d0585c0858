"""Spreads work over the cores. Threads suffice: inflating and sorting release the GIL."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each record's arguments are the task, the number of items done, and the number in all.
progress_log = logging.getLogger("scorer.progress")

_WORKER = "scorer-worker"


def cores() -> int:
    """Those that this process may use. Cluster schedulers limit them in one of these two ways."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed or 1, int(limit) if limit.isdecimal() else 32))


def _in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def report(task: str, done: int, total: int) -> None:
    """Log progress, unless this is part of a larger task that does."""
    if not _in_worker():
        progress_log.debug("%s: %d of %d", task, done, total)


def in_parallel(
    work: Callable[[Item], Outcome], items: Sequence[Item], task: str
) -> Iterator[Outcome]:
    """Like `map`, and never more than a few items ahead, so that memory stays bounded."""
    if _in_worker() or len(items) < 2:
        yield from map(work, items)
        return
    for done, outcome in enumerate(_on_threads(work, items, cores()), 1):
        report(task, done, len(items))
        yield outcome


def _on_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], threads: int
) -> Iterator[Outcome]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(threads, _WORKER)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
