"""Validation of a file that is not trusted, in a child process with caps on time and memory."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from scorer.container.findings import DAMAGED, Findings
from scorer.core.errors import Finding, SignatureError

MAX_SECONDS = 30
MAX_MEMORY = 2 * 2**30


@dataclass(frozen=True)
class Verdict:
    """What `validate` found in a `file`.

    A file that is `valid` has a `digest`. Any other has `findings`, each with its `code`, its
    `location` in the file and a `message`. `changes` are what differs from a given parent, such
    as "offset" or "cut-offs".
    """

    file: str
    digest: str | None  # of a valid file
    findings: tuple[Finding, ...]
    changes: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return not self.findings


def validate(
    path: str | os.PathLike[str],
    *,
    parent: str | os.PathLike[str] | None = None,
    expect_digest: str | None = None,
) -> Verdict:
    """Check every rule of the format and run the self-tests, in a child process with caps.

    Parameters
    ----------
    path : path
        The signature file. It need not be trusted.
    parent : path, optional
        Also check that the file is a child of this one, with the same weights.
    expect_digest : str, optional
        Any other digest is a finding.

    Examples
    --------
    >>> scorer.validate("bcr_abl.sig.h5").valid
    True
    """
    file = os.fspath(path)
    # The child imports what this process does, and nothing that lies beside a stranger's file.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.examine()"]
    command.append(json.dumps([file, parent and os.fspath(parent), expect_digest]))
    try:
        child = subprocess.run(
            command, env=environment, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        fault = f"reading it took over {MAX_SECONDS} seconds"
    except subprocess.CalledProcessError as crash:
        fault = f"reading it ended with status {crash.returncode}"
    else:
        digest, findings, changes = json.loads(child.stdout)
        return Verdict(
            file, digest, tuple(Finding(*finding) for finding in findings), tuple(changes)
        )
    return Verdict(file, None, (Finding("damaged", "/", f"{fault}: {DAMAGED}"),))


def examine() -> None:
    """The child's side: print the digest and the findings for the request in `sys.argv`."""
    # Only the child needs these, and they take longer to import than a file does to check.
    from scorer.lineage import check_lineage
    from scorer.opening import untested

    if sys.platform == "linux":
        import resource

        limits = (*resource.getrlimit(resource.RLIMIT_AS), MAX_MEMORY)
        cap = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    (file, parent, expect_digest), findings, digest = json.loads(sys.argv[1]), Findings(), None
    changes: list[str] = []
    with findings.at("/"):
        signature = untested(file, expect_digest)
        digest = signature.digest
        with findings.at("/manifest/self_test"):
            signature.self_test.run(signature.pipeline)
        if parent is not None:
            try:
                changes = check_lineage(signature, untested(parent, None), findings)
            except SignatureError as error:
                findings.add(
                    "parent_mismatch", "/manifest/parent", f"the given parent is invalid: {error}"
                )
    json.dump([None if findings.found else digest, findings.found, changes], sys.stdout)
