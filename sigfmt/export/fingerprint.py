"""Learns a platform's fingerprint, with limits from samples that it was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.fingerprint import Fingerprint, Profile
from scorer.core.models import Decision, Model
from scorer.core.profile_checks import Scrutiny
from sigfmt.data.joining import MIN_SAMPLES

# A few weighted features cannot show another platform or a failed assay. These others can.
WITNESSES = 500
MIN_WITNESSES = 100
MIN_FEATURES = 12
STRANGE = 3.0
MIN_DETECTED = 0.8
MAX_WEIGHTED = 1000
FACTORS = 12
FOLDS = 5
MAX_SAMPLES = 600

LIMIT = 3.5  # standard deviations of held-out samples
# Of the log misfit and of the contrast, however alike the training samples are.
MIN_DEVIATIONS = np.array([0.08, 0.03])
# Centres differ in contrast more than one cohort's patients do. They get room for that, but not
# so much that log10 could pass for log2.
CENTRE_ROOM = 1.4
ROOMIEST_CONTRAST = 0.16
MIN_TOLERANCE = 3.0  # log2 units: a centre's own bias in a feature seldom reaches that
WILD_BUDGET = 0.015  # the share of held-out samples that may lose their call to a wild feature

# A child with fewer samples than this borrows from its parent, as if that were so many more.
SELF_SUFFICIENT = 30
BORROWED_SAMPLES = 10


@dataclass(frozen=True)
class Heritage:
    """A parent's fingerprint, on the features of its child's."""

    profile: Profile
    deviations: Floats  # of the log misfit and of the contrast
    paired: Floats | None  # the child's samples as the parent's platform measured them


def witnesses(values: Floats, preferred: Indices | None = None) -> Indices:
    """Evenly spaced features among those that most samples show, and the `preferred` ones first."""
    few = values[:: -(-len(values) // 100)]
    # An undetected feature sits at its sample's lowest value.
    detected = (few > few.min(axis=1, keepdims=True)).mean(axis=0)
    enough = np.sort(detected)[-min(MIN_WITNESSES, len(detected))]
    usable = np.flatnonzero((detected >= min(MIN_DETECTED, enough)) & (detected > 0))
    first = (
        usable[:0] if preferred is None else spaced(np.intersect1d(usable, preferred), WITNESSES)
    )
    return first if len(first) >= MIN_WITNESSES else np.union1d(first, spaced(usable, WITNESSES))


def spaced(positions: Indices, count: int) -> Indices:
    places = np.linspace(0, len(positions) - 1, min(count, len(positions)))
    return positions.take(places.round().astype(np.intp))


def fresh_fingerprint(
    values: Floats, model: Model, decision: Decision, preferred: Indices | None = None
) -> Fingerprint:
    """On the witnesses, and on the features that move the scores most."""
    influence = np.abs(model.weights).max(axis=0) * values[:, model.positions].std(axis=0)
    weighted = model.positions[np.argsort(-influence)[:MAX_WEIGHTED]]
    return fit_fingerprint(
        values, np.union1d(witnesses(values, preferred), weighted), model, decision
    )


def fit_fingerprint(
    values: Floats,
    positions: Indices,
    model: Model,
    decision: Decision,
    heritage: Heritage | None = None,
) -> Fingerprint:
    """`values` is samples x all outputs, which `positions` and the model both index."""
    scores = model.scores(values)
    used = spaced(np.arange(len(values)), MAX_SAMPLES)
    own = values[np.ix_(used, positions)]

    def fit(rows: Indices) -> Profile:
        return _fresh(own[rows]) if heritage is None else _inherited(own, rows, heritage)

    profile = fit(np.arange(len(own)))
    likeness, surprises = _held_out(own, fit)
    (misfit, contrast) = _ranges(likeness, heritage)
    scrutiny = Scrutiny(("",) * values.shape[1], None, model, decision)
    tolerances = _tolerances(profile, surprises, scores[used], scrutiny, positions)
    return Fingerprint(
        # A mean of a few samples, all 0 but one, would give that one away if it were exact.
        np.round(profile.means, 1 if len(values) < SELF_SUFFICIENT else 3),
        profile.spreads,
        profile.loadings,
        profile.own_spreads,
        positions=positions,
        tolerances=tolerances,
        min_features=int(np.clip(-(-len(positions) // 2), MIN_FEATURES, MIN_WITNESSES)),
        misfit=misfit,
        contrast=contrast,
        score_means=tuple(scores.mean(axis=0).tolist()),
        score_spreads=tuple(scores.std(axis=0, ddof=1).tolist()),
    )


def strangers(values: Floats) -> dict[int, str]:
    """The samples that lie several times further from the others than those do from each other."""
    if values.shape[1] < MIN_FEATURES:
        return {}
    values = values[:, witnesses(values)]
    values = values - np.median(values, axis=1, keepdims=True)
    residuals = values - np.median(values, axis=0)
    distances = np.abs(residuals - np.median(residuals, axis=1, keepdims=True)).mean(axis=1)
    far = np.flatnonzero(distances > STRANGE * max(np.median(distances), 0.1))
    return dict.fromkeys(far.tolist(), "its profile is unlike all others")


def deviations(fingerprint: Fingerprint) -> Floats:
    """The standard deviations that a fingerprint's limits stand for."""
    widths = np.array(
        [np.ptp(np.log(np.maximum(fingerprint.misfit, 1e-9))), np.ptp(fingerprint.contrast)]
    )
    widths /= 2 * LIMIT
    return widths


def _residuals(values: Floats) -> Floats:
    residuals: Floats = values - values.mean(axis=0)
    residuals -= np.median(residuals, axis=1, keepdims=True)
    residuals -= residuals.mean(axis=0)
    return residuals


def _fresh(values: Floats) -> Profile:
    residuals, freedom = _residuals(values), len(values) - 1
    variances = (residuals**2).sum(axis=0) / freedom
    typical = max(float(np.median(variances)), 1e-6)
    # A few samples can make a feature look steadier than it is.
    variances = np.maximum((freedom * variances + 4 * typical) / (freedom + 4), typical / 10)
    count = min(FACTORS, len(values) // 6, values.shape[1] // 6)
    own, loadings = variances, np.zeros((1, values.shape[1]))
    # One patient's extreme value is no pattern of the platform, and would mark that patient.
    reach = np.sort(np.abs(residuals), axis=0)[-min(3, len(values))]
    clipped = residuals.clip(-reach, reach)
    for _ in range(2 if count else 0):
        scaled = clipped / np.sqrt(own * freedom)
        strengths, directions = np.linalg.eigh(scaled @ scaled.T)
        shrink = np.sqrt(1 - 1 / np.maximum(strengths[-count:], 1))
        # A factor that one sample carries much of would be that patient's profile.
        shrink *= (directions[:, -count:] ** 2).max(axis=0) <= 1 / MIN_SAMPLES
        loadings = (directions[:, -count:] * shrink).T @ scaled * np.sqrt(own)
        own = (variances - (loadings**2).sum(axis=0)) * freedom / (freedom - count)
        own = np.maximum(own, variances / 20)
    # Digits finer than a loading's sampling error say nothing of the platform, only of patients.
    step = np.sqrt(own / freedom)
    loadings = (loadings / step).round() * step
    return Profile(values.mean(axis=0), np.sqrt(variances), loadings, np.sqrt(own))


def _inherited(values: Floats, rows: Indices, heritage: Heritage) -> Profile:
    parent, own = heritage.profile, values[rows]
    means = own.mean(axis=0)
    if heritage.paired is not None:
        # Differences within pairs do not depend on which patients happen to be in the bridge.
        means += parent.means - heritage.paired[rows].mean(axis=0)
    squares = BORROWED_SAMPLES * parent.spreads**2 + (_residuals(own) ** 2).sum(axis=0)
    growth = np.sqrt(squares / (BORROWED_SAMPLES + len(own) - 1)) / parent.spreads
    return Profile(
        means, parent.spreads * growth, parent.loadings * growth, parent.own_spreads * growth
    )


def _held_out(values: Floats, fit: Callable[[Indices], Profile]) -> tuple[Floats, Floats]:
    """Each sample's likeness and surprises, under a profile that was fitted without it."""
    likeness, surprises = np.empty((len(values), 2)), np.empty_like(values)
    folds = np.arange(len(values)) % (len(values) if len(values) < SELF_SUFFICIENT else FOLDS)
    for fold in range(folds.max() + 1):
        profile = fit(np.flatnonzero(folds != fold))
        residuals = values[folds == fold] - profile.means
        likeness[folds == fold] = np.column_stack(profile.likeness(residuals))
        surprises[folds == fold] = profile.surprises(residuals)
    return likeness, surprises


def _ranges(likeness: Floats, heritage: Heritage | None) -> list[tuple[float, float]]:
    figures = np.column_stack([np.log(np.maximum(likeness[:, 0], 1e-3)), likeness[:, 1]])
    freedom = len(figures) - 1
    squares = figures.var(axis=0) * len(figures)
    if heritage is not None:
        squares, freedom = (
            squares + BORROWED_SAMPLES * heritage.deviations**2,
            freedom + BORROWED_SAMPLES,
        )
    # A small cohort's mean and deviation are themselves uncertain.
    widening = np.sqrt(1 + 1 / len(figures)) * (
        1 + max(0, 1 / freedom - 1 / SELF_SUFFICIENT) * LIMIT
    )
    spreads = np.sqrt(squares / freedom)
    if heritage is None:  # a parent's limits have this room already
        spreads[1] = max(spreads[1], min(CENTRE_ROOM * spreads[1], ROOMIEST_CONTRAST))
    reach = LIMIT * widening * np.maximum(spreads, MIN_DEVIATIONS)
    ranges = figures.mean(axis=0)[:, None] + np.outer(reach, [-1, 1])
    ranges[0] = np.exp(ranges[0])
    return [(float(f"{low:.4g}"), float(f"{high:.4g}")) for low, high in ranges]


def _tolerances(
    profile: Profile, surprises: Floats, scores: Floats, scrutiny: Scrutiny, positions: Indices
) -> Floats:
    """How far each feature may lie from what the others predict.

    False alarms are spent where they buy most: the features that move the score most are held
    closest. All limits then widen until few held-out samples would lose their call.
    """
    effects = scrutiny.effects[:, positions]
    modelled = profile.surprise_errors
    modelled *= max(1, np.sqrt(np.mean((surprises / modelled) ** 2)))
    errors = np.sqrt(
        (BORROWED_SAMPLES * modelled**2 + (surprises**2).sum(axis=0))
        / (BORROWED_SAMPLES + len(surprises))
    )
    influence = np.abs(effects).max(axis=0) * profile.spreads
    rarity = -np.log(np.maximum(influence / max(influence.sum(), 1e-300), 1e-4))
    for widening in np.arange(0, 20, 0.25):
        tolerances: Floats = np.maximum(
            (2.6 + (0.6 + widening) * rarity + widening / 2) * errors, MIN_TOLERANCE
        )
        wild = np.argwhere((np.abs(surprises) > tolerances) & effects.any(axis=0))
        lost = {
            row
            for row, at in wild.tolist()
            if scrutiny.hangs(
                scores[row], effects[:, at] * surprises[row, at], effects[:, at] * tolerances[at]
            )
        }
        if len(lost) <= WILD_BUDGET * len(surprises):
            break
    return tolerances
