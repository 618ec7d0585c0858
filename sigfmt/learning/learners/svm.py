"""The linear support vector machine. Only its weights are stored: support vectors are patients."""

import hashlib
from collections.abc import Iterator

import numpy as np

from scorer.parts import Floats, UsageError
from sigfmt.learning.learners.base import Candidate, linear_candidate
from sigfmt.stats.target import Target

COST = 1.0  # the default of R's e1071
TOLERANCE = 1e-9
# Support vectors score exactly 1 or -1, which would prove that a patient took part, and in which
# class. Their scores get noise of this standard deviation, chosen as small beside the margin.
BLUR = 0.2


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
    # Only whoever has the data knows the seed, and the same data still gives the same file.
    secret = hashlib.sha256(np.rint(100 * values[:, :100]).astype(np.int64).tobytes()).digest()
    random = np.random.default_rng(list(secret))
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
            support = np.sort(machine.support_)
            duals = machine.dual_coef_[0, machine.support_.argsort()]
            duals += BLUR * _noise(kernel[np.ix_(support, support)], random)
            weights[fit, score] = duals @ standard[support] / spread
            offsets[fit, score] = machine.intercept_[0] - weights[fit, score] @ centre
    yield linear_candidate(COST, np.arange(values.shape[1]), weights, offsets, values, "identity")


def _noise(kernel: Floats, random: np.random.Generator) -> Floats:
    """Changes of the duals that scatter these samples' scores by 1, and others' by far less."""
    ridge = np.eye(len(kernel)) * (np.trace(kernel) / len(kernel) / 10 + 1e-12)
    duals = np.linalg.solve(kernel + ridge, random.normal(size=len(kernel)))
    noise: Floats = duals / max(np.sqrt(np.mean((kernel @ duals) ** 2)), 1e-12)
    return noise
