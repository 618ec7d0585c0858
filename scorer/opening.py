"""Opens a signature file, and holds it to its digest and its self-tests."""

import os
from pathlib import Path

from scorer.container import hdf5
from scorer.core.errors import SignatureError
from scorer.core.identifiers import loose
from scorer.readers.files import FilePath
from scorer.readers.usage import blame
from scorer.signature import Signature

# How many values of self-tests `load` runs. Each case takes as long as a real sample.
SELF_TEST_VALUES = 500_000


def load(path: FilePath, *, expect_digest: str | None = None) -> Signature:
    """Open a signature file, or raise `SignatureError`. `validate` a stranger's file first.

    The file must pass its self-tests: all of them for a table, and the first for a large chip.

    Parameters
    ----------
    path : path
        The signature file.
    expect_digest : str, optional
        Refuse a signature with any other digest.

    Examples
    --------
    >>> signature = scorer.load("bcr_abl.sig.h5")
    """
    signature = untested(path, expect_digest)
    with blame(os.fspath(path)):
        cases = max(SELF_TEST_VALUES // len(signature.pipeline.input), 1)
        signature.self_test.run(signature.pipeline, cases)
    return signature


def untested(path: FilePath, expect_digest: str | None) -> Signature:
    with blame(os.fspath(path)):
        signature = Signature(*hdf5.read(Path(path)))
        if expect_digest is not None and loose(expect_digest) != signature.digest:
            raise SignatureError(
                "unexpected_digest",
                f"its digest is {signature.digest}, not the expected {expect_digest}; "
                "check that this is the right file",
            )
    return signature
