"""Reads a signature file and applies it to raw data. It never learns.

signature = scorer.load("bcr_abl.sig.h5")
results = signature.score_files(["patients.tsv"])
"""

import logging
from typing import TYPE_CHECKING

from scorer.core.errors import InputError, OutputError, SigError, SignatureError, UsageError
from scorer.runtime.exports import on_demand
from scorer.version import __version__

if TYPE_CHECKING:
    from scorer.core.samples import Samples
    from scorer.opening import load
    from scorer.results import Result, Results
    from scorer.session import Batch
    from scorer.signature import Signature
    from scorer.validation import Verdict, validate
    from scorer.verification.agreement import Agreement
    from scorer.verification.sites import Verification
else:
    __getattr__ = on_demand(
        __name__, "validation", "opening", "signature", "results", "verification.agreement"
    )

# Nothing is printed unless the program that imports this asks for it.
logging.getLogger(__name__).addHandler(logging.NullHandler())

__all__ = [
    "Agreement", "Batch", "InputError", "OutputError", "Result", "Results", "Samples", "SigError",
    "Signature", "SignatureError", "UsageError", "Verdict", "Verification", "__version__", "load",
    "validate",
]  # fmt: skip
