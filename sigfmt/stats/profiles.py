"""Which features can stand for a platform, and which samples are unlike the others in them."""

import numpy as np

from scorer.core import Floats, Indices
from sigfmt.stats.robust import evenly_spaced

# A few weighted features cannot show another platform or a failed assay, so others are stored
# too. The numbers are chosen: enough for a steady misfit, and few enough for a small file.
MAX_BACKGROUND = 500
MIN_BACKGROUND = 100
MIN_FEATURES = 12  # with fewer, a misfit says more of the patient than of the platform
MIN_DETECTED = 0.8  # of the samples; else a feature mostly shows their depth
STRAY_DISTANCE = 3.0  # times the typical sample's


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


def strays(values: Floats) -> dict[int, str]:
    """The samples that lie several times further from the others than those do from each other."""
    if values.shape[1] < MIN_FEATURES:
        return {}
    values = values[:, background_features(values)]
    values = values - np.median(values, axis=1, keepdims=True)
    residuals = values - np.median(values, axis=0)
    distances = np.abs(residuals - np.median(residuals, axis=1, keepdims=True)).mean(axis=1)
    far = np.flatnonzero(distances > STRAY_DISTANCE * max(np.median(distances), 0.1))
    return dict.fromkeys(far.tolist(), "its profile is unlike all others")
