"""Keeps starting quick. For one patient, importing takes far longer than scoring."""

import gc
import os
from collections.abc import Callable
from importlib import import_module

from scorer.errors import Exit


def on_demand(package: str, **modules: str) -> Callable[[str], object]:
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
        program = getattr(import_module(module), name)
        program(prog_name=name)
    except KeyboardInterrupt:
        raise SystemExit(Exit.INTERRUPTED) from None
    except SystemExit as end:
        if end.code == Exit.INTERRUPTED:
            os._exit(Exit.INTERRUPTED)  # else Python would wait for the threads at work
        gc.freeze()
        raise
