"""Keeps starting and ending quick. For one patient, they take far longer than scoring."""

import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module

from scorer.core.errors import Exit


def on_demand(package: str, modules: dict[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`, which imports a module when one of its names is first used."""

    def attribute(name: str) -> object:
        for module, names in modules.items():
            if name in names.split():
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute


def run_program(module: str, name: str) -> None:
    # Work is spread by threads of our own, so BLAS need not start any.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Modules live to the end, so looking for garbage among them only costs time.
    gc.set_threshold(100_000)
    try:
        getattr(import_module(module), name)(prog_name=name)
    except KeyboardInterrupt:
        os._exit(Exit.INTERRUPTED)
    except SystemExit as end:
        # Every file is closed by now. Python's own ending would take the modules apart, and
        # after Ctrl-C wait for the threads that are still at work.
        if sys.stdout:
            sys.stdout.flush()
        os._exit(int(end.code or 0))
