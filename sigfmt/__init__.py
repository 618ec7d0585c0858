"""Learns signatures and writes them.

signature = sigfmt.train("cohort.tsv", "labels.tsv", target="bcr_abl", scale="log2")
sigfmt.write(signature, "bcr_abl.sig.h5")
"""

from scorer.version import __version__
from sigfmt.assembly import About
from sigfmt.calibration import calibrate
from sigfmt.comparison import Comparison, compare
from sigfmt.experiment import Consistency, consistency
from sigfmt.path import ZeroSumPath, zero_sum_path
from sigfmt.training import train
from sigfmt.writer import write

__all__ = [
    "About",
    "Comparison",
    "Consistency",
    "ZeroSumPath",
    "__version__",
    "calibrate",
    "compare",
    "consistency",
    "train",
    "write",
    "zero_sum_path",
]
