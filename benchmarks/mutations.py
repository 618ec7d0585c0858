"""Faults in a scorer.

Each fault of `benchmarks/mutations.toml` goes into a copy of the scorer, alone, and the conformance
cases run on that copy. A fault counts as caught if a case fails. The faults and the cases were
written together, so this is no estimate for faults of other kinds.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
FAULTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
FIRST_FAILURE = """
import os, scorer, tests.conforming
assert scorer.__file__.startswith(os.getcwd())
print(next(tests.conforming.failures(parsed=False), ""))
"""


def first_failure(folder):
    # Without -B, a fault of the same length could run from the bytecode of the last one.
    command = [sys.executable, "-B", "-c", FIRST_FAILURE]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def measure(scratch):
    shutil.copytree(ROOT / "scorer", scratch / "scorer")
    for name in ("spec", "tests"):
        (scratch / name).symlink_to(ROOT / name)
    assert not first_failure(scratch), "the scorer fails with no fault"
    count, missed = sum(map(len, FAULTS.values())), []
    for file, faults in FAULTS.items():
        sound = (path := scratch / "scorer" / file).read_text()
        for name, (code, faulty) in faults.items():
            path.write_text(sound.replace(code, faulty))
            failure = first_failure(scratch)
            print(f"{name}: {failure}", file=sys.stderr)
            missed += [name] * (not failure)
        path.write_text(sound)
    names = f" They miss: {'; '.join(missed)}." * bool(missed)
    return f"The cases catch {count - len(missed)} of {count} faults.{names}"
