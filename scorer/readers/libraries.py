"""Calls the libraries that the `formats` extra installs, and makes input errors of their faults."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from scorer.core.errors import InputError, SigError

# Python has one set of warning filters, which two threads would restore in the wrong order.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def through_library(kind: str) -> Iterator[None]:
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            yield
    except ImportError:
        raise InputError(
            "extra_missing",
            f'{kind} files need an extra; in the project\'s folder, run: pip install ".[formats]"',
        ) from None
    except SigError:
        raise
    except Exception as error:  # neither library keeps to exceptions of its own
        raise InputError(
            "damaged_file", f"this is no readable {kind} file ({error!s:.80}); save it again"
        ) from None
