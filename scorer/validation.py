"""Validation of a file that is not trusted, in a child process with caps on time and memory."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from scorer.container.hdf5 import DAMAGED
from scorer.errors import SignatureError
from scorer.readers import FilePath
from scorer.samples import Reason
from scorer.signature import load

MAX_SECONDS = 30
MAX_MEMORY = 2 * 2**30


@dataclass(frozen=True)
class Verdict:
    file: str
    digest: str | None  # of a valid file
    findings: tuple[Reason, ...]

    @property
    def valid(self) -> bool:
        return not self.findings


def validate(path: FilePath) -> Verdict:
    """Check every rule of the format, and run the self-tests."""
    file = os.fspath(path)
    # The child imports what this process does, and nothing that lies beside a stranger's file.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.examine()", file]
    try:
        child = subprocess.run(
            command, env=environment, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        fault = f"reading it took over {MAX_SECONDS} seconds"
    except subprocess.CalledProcessError as crash:
        fault = f"reading it ended with status {crash.returncode}"
    else:
        digest, findings = json.loads(child.stdout)
        return Verdict(file, digest, tuple(Reason(*finding) for finding in findings))
    return Verdict(file, None, (Reason("damaged", f"{fault}: {DAMAGED}"),))


def examine() -> None:
    """The child's side: print the digest and the findings for the file named in `sys.argv`."""
    if sys.platform == "linux":
        import resource

        limits = (*resource.getrlimit(resource.RLIMIT_AS), MAX_MEMORY)
        cap = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    try:
        signature = load(sys.argv[1])
        signature.self_test.run(signature.pipeline)
    except SignatureError as error:
        json.dump([None, [[error.code, error.message]]], sys.stdout)
    else:
        json.dump([signature.digest, []], sys.stdout)
