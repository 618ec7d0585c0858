"""Keeps starting and ending quick. For one patient, they take far longer than scoring."""

import gc
import os
import sys
from importlib import import_module

from scorer.commands.exits import Exit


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
