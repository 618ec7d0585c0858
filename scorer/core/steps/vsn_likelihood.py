"""The arithmetic that vsn's fit on a cohort shares with its fit of one new sample.

A sample's values y become `asinh(z)`, with `z = exp(b) * (y + c)`. Where z is large this is a
logarithm, b only shifts it and c only bends it, so Newton steps in (c, b) go straight where
those in R's parameters crawl along a curved valley.
"""

from collections.abc import Callable

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask, twice_ranks

# The trimming follows the defaults of R's vsn2. The limits on the search are the spec's.
ROUNDS = 7
SLICES = 5
INLIER_FRACTION = 0.9
MAX_STEPS = 200
MAX_HALVINGS = 40

# At 2 x samples parameters, c above b: the mean loss of a value, its gradient and its Hessian.
Likelihood = Callable[[Floats], tuple[float, Floats, Floats]]


def transform(values: Floats, parameters: Floats) -> Floats:
    """`values` is samples x values, and `parameters` is 2 x samples."""
    shift, log_scale = parameters[:, :, None]
    transformed: Floats = np.arcsinh(np.exp(log_scale) * (values + shift))
    return transformed


def sums(
    values: Floats, parameters: Floats, residuals: Floats, counts: Floats | float = 1.0
) -> tuple[Floats, Floats, Floats]:
    """The pieces of the likelihood, for values that each occur `counts` times.

    The first two results are 6 x samples: a sum, its derivatives by c and b, and those by cc, cb
    and bb; first for half the squared residuals, then for minus the log Jacobian. The third is
    the slopes of the transformed values, 2 x samples x values.
    """
    shift, log_scale = parameters[:, :, None]
    scale = np.exp(log_scale)
    z = scale * (values + shift)
    flatness = 1 / (1 + z * z)
    slopes = np.empty((2, *z.shape))
    by_shift = np.sqrt(flatness, out=slopes[0])
    by_scale = np.multiply(z, by_shift, out=slopes[1])
    counted, weighted = counts * flatness, counts * residuals
    twice_counted, bent = counted * flatness, weighted * flatness

    def dot(left: Floats, right: Floats) -> Floats:
        products: Floats = np.einsum("sv,sv->s", left, right)
        return products

    number = np.broadcast_to(counts, z.shape[1:]).sum()
    flat, tilted = counted.sum(axis=1), dot(counted, z)
    very_flat, curved = twice_counted.sum(axis=1), dot(bent, by_scale)
    squares = [
        dot(weighted, residuals) / 2,
        dot(weighted, by_shift),
        dot(weighted, by_scale),
        flat - curved,
        tilted + dot(bent, by_shift),
        number - flat + curved,
    ]
    jacobian = [
        -(counts * np.log(by_shift)).sum(axis=1) - number * log_scale[:, 0],
        tilted,
        -flat,
        2 * very_flat - flat,
        2 * dot(twice_counted, z),
        2 * (flat - very_flat),
    ]
    # Each derivative by c carries one factor exp(b).
    factors = scale[:, 0] ** np.array([0, 1, 0, 2, 1, 0])[:, None]
    slopes[0] *= scale
    return np.array(squares) * factors, np.array(jacobian) * factors, slopes


def own_hessian(terms: Floats) -> Floats:
    """The Hessian from 6 x samples `terms`, for parameters in the order of `ravel`."""
    cc, cb, bb = map(np.diag, terms[3:])
    return np.block([[cc, cb], [cb, bb]])


def minimise(likelihood: Likelihood, parameters: Floats, tolerance: float) -> Floats | None:
    """Damped Newton steps, until one promises less than `tolerance`. None if that never happens."""
    loss, gradient, hessian = likelihood(parameters)
    for _ in range(MAX_STEPS):
        units = np.sqrt(np.abs(hessian.diagonal()))
        scaled = hessian / np.outer(units, units)
        if not (np.isfinite(loss) and np.isfinite(scaled).all()):
            return None
        # Far from the optimum some curvature is negative; its size still suits the step.
        curvatures, directions = np.linalg.eigh(scaled)
        along = (gradient / units) @ directions / np.maximum(np.abs(curvatures), 1e-13)
        step = (-(directions @ along) / units).reshape(parameters.shape)
        promised = -gradient @ step.ravel()
        step /= max(1, np.abs(step[1]).max())
        if promised < tolerance:
            return parameters
        for _ in range(MAX_HALVINGS):
            trial = likelihood(parameters + step)
            if trial[0] <= loss + 1e-12 * (1 + abs(loss)):
                break
            step /= 2
        else:
            return None
        parameters = parameters + step
        loss, gradient, hessian = trial
    return None


def upper_slices(means: Floats) -> list[Indices]:
    """The rows in each fifth of the ranks of `means`, but for the lowest fifth."""
    ranks = twice_ranks(means, np.sort(means))
    ranks -= ranks.min()
    slices = -(-SLICES * ranks // max(ranks.max(), 1))
    return [np.flatnonzero(slices == number) for number in range(2, SLICES + 1)]


def well_fitted(squares: Floats, slices: list[Indices]) -> Mask:
    """All rows but the tenth that fit worst in each of the slices."""
    inliers = np.ones(len(squares), bool)
    for rows in filter(len, slices):
        own = squares[rows]
        # No value lies between this one and the interpolated quantile.
        place = int(INLIER_FRACTION * (len(rows) - 1) + 1e-9)
        inliers[rows] = own <= np.partition(own, place)[place]
    return inliers
