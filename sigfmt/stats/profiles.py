"""Which features can stand for a platform, and which samples are unlike the others in them."""

from collections.abc import Iterable

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.stats.robust import evenly_spaced, robust_sd
from sigfmt.stats.target import MIN_GROUP_SIZE

# A few weighted features cannot show another platform or a failed assay, so others are stored
# too. The numbers are chosen: enough for a steady misfit, and few enough for a small file.
MAX_BACKGROUND = 500
MIN_BACKGROUND = 100
MIN_FEATURES = 12  # with fewer, a misfit says more of the patient than of the platform
MIN_DETECTED = 0.8  # of the samples; else a feature mostly shows their depth
# A stray lies so many robust standard deviations out: by its distance, which is also at least
# twice the typical one, or by its slope, which is also at least about as far off as ln makes it.
STRAY_DEVIATIONS = 4.5
STRAY_DISTANCE = 2.0
STRAY_SLOPE = 0.25
MAX_SLOPE_REACH = 0.7  # where patients differ by more than log10 makes them, a slope shows nothing
MIN_COHORT = 20  # fewer samples show no deviation, so a fixed distance serves
SMALL_COHORT_DISTANCE = 3.0


def background_features(values: Floats, preferred: Indices | None = None) -> Indices:
    """Evenly spaced features among those that most samples show, and the `preferred` ones first."""
    few = values[:: -(-len(values) // 100)]
    # An undetected feature sits at its sample's lowest value.
    detected = (few > few.min(axis=1, keepdims=True)).mean(axis=0)
    enough = np.sort(detected)[-min(MIN_BACKGROUND, len(detected))]
    usable = np.flatnonzero((detected >= min(MIN_DETECTED, enough)) & (detected > 0))
    first = (
        usable[:0]
        if preferred is None
        else evenly_spaced(np.intersect1d(usable, preferred), MAX_BACKGROUND)
    )
    return (
        first
        if len(first) >= MIN_BACKGROUND
        else np.union1d(first, evenly_spaced(usable, MAX_BACKGROUND))
    )


def strays(values: Floats, classes: Iterable[Mask] = ()) -> dict[int, str]:
    """The samples that are unlike the others, and unlike their own class too."""
    if values.shape[1] < MIN_FEATURES:
        return {}
    values = values[:, background_features(values)]
    values = values - np.median(values, axis=1, keepdims=True)
    figures = _distances_and_slopes(values)
    typical, reach = np.median(figures, axis=0), STRAY_DEVIATIONS * robust_sd(figures)
    if len(values) < MIN_COHORT:
        reach = np.array([np.log(SMALL_COHORT_DISTANCE), np.inf])
    elif reach[1] > MAX_SLOPE_REACH:
        reach[1] = np.inf

    def odd(own: Floats) -> Mask:
        far = own[:, 0] - max(typical[0], np.log(0.1)) > max(reach[0], np.log(STRAY_DISTANCE))
        either: Mask = far | (np.abs(own[:, 1] - typical[1]) > max(reach[1], STRAY_SLOPE))
        return either

    stray = odd(figures)
    for members in classes if stray.any() else ():
        if members.sum() >= MIN_GROUP_SIZE:
            stray[members] &= odd(_distances_and_slopes(values[members]))
    cause = "its profile is unlike all others, as from another platform or on another scale"
    return dict.fromkeys(np.flatnonzero(stray).tolist(), cause)


def _distances_and_slopes(values: Floats) -> Floats:
    """Samples x 2: the log of the distance from the median profile, and the slope against it."""
    middle = np.median(values, axis=0)
    residuals, along = values - middle, middle - middle.mean()
    distances = np.abs(residuals - np.median(residuals, axis=1, keepdims=True)).mean(axis=1)
    slopes = residuals @ along / max(along @ along, 1e-9)
    return np.column_stack([np.log(np.maximum(distances, 1e-9)), slopes])
