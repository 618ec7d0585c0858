"""The `train` extra. Its packages are imported where they are used, so the light install loads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from scorer.parts import UsageError

PACKAGES = ("jinja2", "PIL", "scipy", "sklearn", "threadpoolctl")

_LOCK = threading.Lock()
_holders: list[Any] = []


def require_packages() -> None:
    if not all(map(find_spec, PACKAGES)):
        raise UsageError(
            "extra_missing",
            'this needs the train extra; in the project\'s folder, run: pip install ".[train]"',
        )


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Threads only slow matrices this small, and would let their number change the digest."""
    require_packages()
    from threadpoolctl import threadpool_limits

    # The limit holds for the whole process, so the last thread to leave lifts it.
    with _LOCK:
        _holders.append(_holders[0] if _holders else threadpool_limits(1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            limit = _holders.pop()
            if not _holders:
                limit.restore_original_limits()
