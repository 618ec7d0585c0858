"""The `train` extra. Its packages are imported where they are used, so the light install loads."""

from contextlib import AbstractContextManager
from importlib.util import find_spec

from scorer.errors import UsageError

PACKAGES = ("scipy", "sklearn", "threadpoolctl")


def require_extra() -> None:
    if not all(map(find_spec, PACKAGES)):
        raise UsageError(
            "extra_missing",
            'this needs the train extra; in the project\'s folder, run: pip install ".[train]"',
        )


def one_blas_thread() -> AbstractContextManager[object]:
    """Threads only slow matrices this small, and would let their number change the digest."""
    require_extra()
    from threadpoolctl import threadpool_limits

    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits
