"""Keeps starting and ending quick. For one patient, they take far longer than scoring."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from scorer.commands.exits import Exit


def run_program(module: str, name: str) -> None:
    # Work is spread by threads of our own, so BLAS need not start any.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Modules live to the end, so looking for garbage among them only costs time.
    gc.set_threshold(100_000)
    _hold_closed_streams()
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, _unwind)
    try:
        getattr(import_module(module), name)(prog_name=name)
    except KeyboardInterrupt:
        os._exit(Exit.INTERRUPTED)
    except (MemoryError, OSError) as error:  # before a command began, or in printing a message
        with suppress(OSError):
            os.write(2, f"error: {str(error) or 'out of memory'}\n".encode())
        os._exit(Exit.OUTPUT)
    except SystemExit as end:
        # Every file is closed by now. Python's own ending would take the modules apart, and
        # after Ctrl-C wait for the threads that are still at work.
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        os._exit(int(end.code or 0))


def _unwind(number: int, _: object) -> None:
    """By default a signal ends the process at once, and leaves a half-written file behind."""
    raise SystemExit(128 + number)


def _hold_closed_streams() -> None:
    """A file that was opened later would take a closed stream's number, and so its text."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            held = os.open(os.devnull, os.O_RDONLY if name == "stdout" else os.O_RDWR)
            if name != "stdout":  # where results would vanish in silence
                setattr(sys, name, os.fdopen(held, "r" if name == "stdin" else "w"))
