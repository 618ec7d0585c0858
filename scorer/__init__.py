"""Reads a signature file and applies it to raw data. It never learns.

signature = scorer.load("bcr_abl.sig.h5")
results = signature.score_files(["patients.tsv"])
"""

import logging
from typing import TYPE_CHECKING

from scorer.errors import InputError, OutputError, SigError, SignatureError, UsageError
from scorer.startup import on_demand
from scorer.version import __version__

if TYPE_CHECKING:
    from scorer.results import Result, Results
    from scorer.samples import Samples
    from scorer.scoring import Batch
    from scorer.signature import Signature, load
    from scorer.validation import Verdict, validate
else:
    __getattr__ = on_demand(
        __name__,
        {
            "results": "Result Results",
            "samples": "Samples",
            "scoring": "Batch",
            "signature": "Signature load",
            "validation": "Verdict validate",
        },
    )

# Nothing is printed unless the program that imports this asks for it.
logging.getLogger(__name__).addHandler(logging.NullHandler())

__all__ = [
    "Batch",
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
