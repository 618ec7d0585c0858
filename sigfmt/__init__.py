"""Learns signatures and writes them.

signature = sigfmt.train("cohort.tsv", "labels.tsv", target="bcr_abl", scale="log2")
sigfmt.write(signature, "bcr_abl.sig.h5")
"""

import logging
from typing import TYPE_CHECKING

from scorer import __version__
from scorer.runtime import on_demand

if TYPE_CHECKING:
    from sigfmt.calibration import calibrate
    from sigfmt.comparison import Comparison, compare
    from sigfmt.estimators import ZeroSumClassifier, ZeroSumCox, ZeroSumRegressor
    from sigfmt.evaluation import Evaluation, evaluate
    from sigfmt.experiment import Consistency, consistency
    from sigfmt.export.manifest import About
    from sigfmt.export.writer import write
    from sigfmt.importing import import_weights
    from sigfmt.path import ZeroSumPath, zero_sum_path
    from sigfmt.recutting import cutoffs
    from sigfmt.reports.comparison import comparison_report
    from sigfmt.reports.consistency import consistency_report
    from sigfmt.reports.patients import patient_reports
    from sigfmt.reports.signature import plots, report
    from sigfmt.training import Trained, train
else:
    __getattr__ = on_demand(
        __name__, "path", "training", "export.writer", "importing", "calibration", "evaluation",
        "recutting", "comparison", "experiment", "reports.signature", "reports.patients",
        "reports.comparison", "reports.consistency", "estimators",
    )  # fmt: skip

# Nothing is printed unless the program that imports this asks for it.
logging.getLogger(__name__).addHandler(logging.NullHandler())

__all__ = [
    "About", "Comparison", "Consistency", "Evaluation", "Trained", "ZeroSumClassifier",
    "ZeroSumCox", "ZeroSumPath", "ZeroSumRegressor", "__version__", "calibrate", "compare",
    "comparison_report", "consistency", "consistency_report", "cutoffs", "evaluate",
    "import_weights", "patient_reports", "plots", "report", "train", "write", "zero_sum_path",
]  # fmt: skip
