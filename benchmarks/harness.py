"""Times our code and R's in the same run, each on one core."""

import compileall
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "R_THREADS": "1"}
PATIENCE = 240  # seconds for one process
SIGSCORE = [sys.executable, "-m", "scorer"]
SIGFMT = [sys.executable, "-m", "sigfmt"]

# A child inherits its parent's peak memory, so commands start from this small process.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""

# As pip does when it installs.
for package in ("scorer", "sigfmt"):
    compileall.compile_dir(ROOT / package, quiet=1)

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class Unavailable(Exception):
    pass


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None
    stopped: bool = False

    def __str__(self):
        time = f"{self.seconds:.3g} s" if self.seconds >= 0.1 else f"{1000 * self.seconds:.3g} ms"
        return (
            "stopped at " * self.stopped
            + time
            + (f", {self.megabytes:.0f} MB" if self.megabytes else "")
        )


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        raise Unavailable(f"{name} is not in ../shared/data")
    return path


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()} with Python {platform.python_version()}"


def output_of(arguments):
    done = subprocess.run(
        list(map(str, arguments)), env=ONE_THREAD, capture_output=True, text=True, timeout=PATIENCE
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def time_call(function, repeats=3):
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            function()
            seconds.append(time.perf_counter() - start)
    return Cost(median(seconds))


def time_command(*arguments, repeats=3):
    runs = [output_of([sys.executable, "-S", "-c", LAUNCHER, *arguments]) for _ in range(repeats)]
    return Cost(*(median(map(float, column)) for column in zip(*map(str.split, runs), strict=True)))


@cache
def has_r(*packages):
    test = "".join(f"stopifnot(nzchar(system.file(package='{name}')));" for name in packages)
    command = ["Rscript", "-e", test or "1"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def r_script(packages, code):
    libraries = "".join(f"suppressMessages(library({name}));" for name in packages)
    return ["Rscript", "-e", libraries + " ".join(code.split())]


def time_r_command(packages, code, repeats=3):
    """A whole Rscript, or None if a package is not installed."""
    return time_command(*r_script(packages, code), repeats=repeats) if has_r(*packages) else None


def time_r_call(packages, setup, call, repeats=3):
    """One call in a running R, or None if a package is not installed."""
    if not has_r(*packages):
        return None
    timed = f"cat('\\n', median(replicate({repeats}, system.time({{{call}}})[['elapsed']])))"
    try:
        return Cost(float(output_of(r_script(packages, f"{setup}; {timed}")).split()[-1]))
    except subprocess.TimeoutExpired:
        return Cost(PATIENCE / repeats, stopped=True)


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def comparison(peer, rows):
    """A table of (job, our cost, the peer's cost or None)."""
    return markdown(
        ["Job", "sigfmt", peer, "Times as fast"],
        [
            [
                job,
                ours,
                theirs or "",
                f"{'over ' * theirs.stopped}{theirs.seconds / ours.seconds:.1f}" if theirs else "",
            ]
            for job, ours, theirs in rows
        ],
    )
