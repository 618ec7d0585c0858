"""The linear support vector machine. Only its weights are stored: support vectors are patients."""

from collections.abc import Iterator

import numpy as np

from scorer.core import Floats, UsageError
from sigfmt.learning.learners.base import Candidate, linear_candidate
from sigfmt.stats.target import Target

COST = 1.0  # the default of R's e1071
TOLERANCE = 1e-9


def svm_candidates(
    values: Floats, target: Target, sample_weights: Floats, setting: float | None
) -> Iterator[Candidate]:
    """Features are standardised within each fit. Several classes are each set against the rest."""
    from sklearn.svm import SVC

    if setting is not None:
        raise UsageError("bad_lambda", "the SVM has no lambda; omit it")
    sides = target.indicators[1:] if len(target.classes) == 2 else target.indicators
    weights = np.zeros((len(sample_weights), len(sides), values.shape[1]))
    offsets = np.zeros(weights.shape[:2])
    for fit, used in enumerate(sample_weights > 0):
        standard = values[used]
        constant = np.ptp(standard, axis=0) == 0
        centre = standard.mean(axis=0)
        standard -= centre
        spread = np.sqrt(np.einsum("np,np->p", standard, standard) / (len(standard) - 1))
        spread[constant] = np.inf
        standard /= spread
        kernel = standard @ standard.T
        for score, side in enumerate(sides):
            machine = SVC(C=COST, kernel="precomputed", tol=TOLERANCE).fit(kernel, side[used])
            weights[fit, score] = machine.dual_coef_[0] @ standard[machine.support_] / spread
            offsets[fit, score] = machine.intercept_[0] - weights[fit, score] @ centre
    yield linear_candidate(COST, np.arange(values.shape[1]), weights, offsets, values, "identity")
