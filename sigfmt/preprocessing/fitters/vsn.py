"""Fits vsn to a cohort, by maximum likelihood on the rows that change least between samples."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from scorer.parts import Floats, Indices, InputError, Vsn
from scorer.parts import vsn_likelihood as vsn
from scorer.runtime import in_parallel
from sigfmt.data.matrix import Outcome, RawSample, SampleMatrix

# Where all values are far above the background, the likelihood keeps rising, ever more slowly,
# as all b grow together. This ends that once the transformed values have stopped changing.
TOLERANCE = 1e-11
MIN_ROWS = 42  # as in R
BLOCK_VALUES = 2**16
MIN_BLOCK_ROWS = 1024


def fit_vsn(matrix: SampleMatrix) -> SampleMatrix:
    return matrix.then(fit_reference(matrix)[0])


def fit_reference(matrix: SampleMatrix) -> tuple[Vsn, Floats]:
    """The step, and the cohort's own c and b as 2 x samples."""
    if matrix.width < MIN_ROWS or len(matrix) < 2:
        raise InputError("too_few_features", f"vsn needs {MIN_ROWS} features and 2 samples")
    samples = matrix.settled(matrix.values()).source if matrix.pending else matrix.source
    sizes = np.array(list(matrix.each(lambda sample: np.abs(sample).mean())))
    parameters = np.array([np.zeros(len(matrix)), np.log(10 / sizes)])
    inliers = everything = np.arange(matrix.width)
    for _ in range(vsn.ROUNDS):
        stable = inliers
        with np.errstate(all="ignore"):
            fitted = vsn.minimise(partial(_likelihood, samples, stable), parameters, TOLERANCE)
        if fitted is None:
            raise InputError(
                "not_converged", "vsn found no optimum; check that these are raw intensities"
            )
        parameters = fitted
        means, squares = np.hstack(list(_by_block(_row_fits, samples, everything, parameters)))
        inliers = np.flatnonzero(vsn.well_fitted(squares, vsn.upper_slices(means)))
    variance = float(squares[stable].mean() / len(matrix))
    offset = float(1 + parameters[1].mean() / np.log(2))
    return Vsn(everything, stable, means[stable], variance, offset), parameters


def _by_block(
    work: Callable[[Floats, Floats], Outcome],
    samples: Sequence[RawSample],
    rows: Indices,
    parameters: Floats,
) -> Iterator[Outcome]:
    def of_block(start: int) -> Outcome:
        block = np.array([sample.take(rows[start : start + size]) for sample in samples])
        with np.errstate(all="ignore"):
            return work(block, parameters)

    size = max(MIN_BLOCK_ROWS, BLOCK_VALUES // len(samples))
    return in_parallel(of_block, range(0, len(rows), size), "Fitting vsn")


def _row_fits(values: Floats, parameters: Floats) -> Floats:
    """Each row's mean above its sum of squared residuals."""
    transformed = vsn.transform(values, parameters)
    return np.array([transformed.mean(axis=0), transformed.var(axis=0) * len(values)])


def _block_sums(values: Floats, parameters: Floats) -> tuple[Floats, Floats, Floats]:
    residuals = vsn.transform(values, parameters)
    residuals -= residuals.mean(axis=0)
    squares, jacobian, slopes = vsn.sums(values, parameters, residuals)
    slopes = slopes.reshape(parameters.size, -1)
    return squares, jacobian, slopes @ slopes.T


def _likelihood(
    samples: Sequence[RawSample], rows: Indices, parameters: Floats
) -> tuple[float, Floats, Floats]:
    """The loss with the row means and the variance at their best, which couples the samples."""
    squares, jacobian = np.zeros((2, 6, len(samples)))
    products = np.zeros((parameters.size, parameters.size))
    for parts in _by_block(_block_sums, samples, rows, parameters):
        for total, part in zip((squares, jacobian, products), parts, strict=True):
            total += part
    count = len(samples) * len(rows)
    variance = 2 * squares[0].sum() / count
    terms = (squares / variance + jacobian) / count
    gradient = squares[1:3].ravel() / variance / count
    hessian = vsn.own_hessian(terms) - products / (len(samples) * variance * count)
    loss = np.log(variance) / 2 + jacobian[0].sum() / count
    return float(loss), terms[1:3].ravel(), hessian - 2 * np.outer(gradient, gradient)
