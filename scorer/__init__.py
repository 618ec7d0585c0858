"""Reads a signature file and applies it to raw data. It never learns.

signature = scorer.load("bcr_abl.sig.h5")
results = signature.score_files(["patients.tsv"])
"""

from scorer.errors import InputError, OutputError, SigError, SignatureError, UsageError
from scorer.results import Result, Results
from scorer.samples import Samples
from scorer.signature import Signature, load
from scorer.validation import Verdict, validate
from scorer.version import __version__

__all__ = [
    "InputError",
    "OutputError",
    "Result",
    "Results",
    "Samples",
    "SigError",
    "Signature",
    "SignatureError",
    "UsageError",
    "Verdict",
    "__version__",
    "load",
    "validate",
]
