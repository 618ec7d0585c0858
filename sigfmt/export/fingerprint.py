"""Learns a platform's fingerprint, with limits from samples that it was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.parts import (
    Decision,
    Fingerprint,
    Floats,
    Indices,
    LinearModel,
    Model,
    Profile,
    ScoredSample,
)
from scorer.verification import surprise_errors
from sigfmt.stats.profiles import MIN_BACKGROUND, MIN_FEATURES, background_features
from sigfmt.stats.robust import OUTLIER_LIMIT, evenly_spaced, robust_sd
from sigfmt.stats.target import MIN_GROUP_SIZE

# These bound the size of a file, and the time to make it.
MAX_WEIGHTED = 1000
FACTORS = 12
FOLDS = 5
MAX_SAMPLES = 600

# The limits below were chosen on the public cohorts of the transfer benchmark.
# Of the log misfit and of the contrast, however alike the training samples are.
MIN_DEVIATIONS = np.array([0.08, 0.03])
# Centres differ in contrast more than one cohort's patients do. They get room for that, but not
# so much that log10 could pass for log2.
CENTRE_ROOM = 1.4
ROOMIEST_CONTRAST = 0.16
# A cohort whose patients differ much would let another technology in. Its misfit stops at about
# twice the typical one, but no nearer than so many standard deviations, or than a fifth beyond
# this quantile.
ROOMIEST_MISFIT = np.log(2.1)
LEAST_DEVIATIONS = 2.5
TAIL, TAIL_ROOM = 0.99, np.log(1.2)
CLASS_DEVIATIONS = 2  # about the median of the samples that share a call
MIN_TOLERANCE = 3.0  # log2 units: a centre's own bias in a feature seldom reaches that
WILD_BUDGET = 0.015  # the fraction of held-out samples that may lose their call to a wild feature
# A child with fewer samples than this borrows from its parent, as if that were so many more.
SELF_SUFFICIENT = 30
BORROWED_SAMPLES = 10
NARROW = 0.7  # of the parent's spread of scores; one class of two that part well has less


@dataclass(frozen=True)
class Ancestor:
    """A parent's fingerprint, and how its child's data lines up with it."""

    fingerprint: Fingerprint
    positions: Indices  # of its features among the child's, or -1
    paired: Floats | None  # the child's samples x its features, on the parent's platform


@dataclass(frozen=True)
class Heritage:
    """A parent's fingerprint, on the features of its child's."""

    profile: Profile
    deviations: Floats  # of the log misfit and of the contrast
    paired: Floats | None
    narrow: bool  # whether the pairs vary much less than the parent's patients did


def fit_fingerprint(
    values: Floats,
    model: Model,
    decision: Decision,
    preferred: Indices | None = None,
    ancestor: Ancestor | None = None,
    *,
    absolute: bool = False,
) -> Fingerprint:
    """On the features that move the scores most, and a background. `values` is samples x all."""
    # What stands for one log2 unit. Values that are `absolute` may be of any size.
    unit = (
        10 ** np.floor(np.log10(max(np.median(values.std(axis=0)), 1e-3)) + 0.5) if absolute else 1
    )
    if ancestor and (borrowed := _borrowed(values, model, decision, ancestor, unit)):
        return borrowed
    influence = _effects(model, values) * values[:, model.positions].std(axis=0)
    weighted = model.positions[np.argsort(-influence)[:MAX_WEIGHTED]]
    return _fitted(
        values, np.union1d(background_features(values, preferred), weighted), model, decision, unit
    )


def _borrowed(
    values: Floats, model: Model, decision: Decision, ancestor: Ancestor, unit: float
) -> Fingerprint | None:
    """A few samples cannot show how features vary, so a small child borrows that."""
    theirs, shared = ancestor.fingerprint, np.flatnonzero(ancestor.positions >= 0)
    shared = shared[ancestor.positions[shared].argsort()]
    # So does a bridge of mostly one kind of patient, by whose limits the others would be foreign.
    spreads = decision.own(model.scores(values).std(axis=0) / np.add(theirs.score_spreads, 1e-300))
    narrow = ancestor.paired is not None and bool(spreads.mean() < NARROW)
    too_few_shared = len(shared) < min(theirs.min_features, values.shape[1] / 2)
    if too_few_shared or (len(values) >= SELF_SUFFICIENT and not narrow):
        return None
    profile, paired = theirs.on(shared), ancestor.paired
    if paired is not None:
        paired = paired[:, shared]
        levels = np.nanmedian(paired - profile.means, axis=1, keepdims=True)
        paired = np.where(np.isfinite(paired), paired, profile.means + levels)
    heritage = Heritage(profile, _deviations(theirs), paired, narrow)
    fingerprint = _fitted(values, ancestor.positions[shared], model, decision, unit, heritage)
    if narrow and paired is not None:
        fingerprint = _with_parent_s_range(fingerprint, values, theirs, profile, paired)
    # A handful of samples says nothing of the case mix either.
    return replace(fingerprint, score_means=theirs.score_means, score_spreads=theirs.score_spreads)


def _with_parent_s_range(
    own: Fingerprint, values: Floats, theirs: Fingerprint, shared: Profile, paired: Floats
) -> Fingerprint:
    """Its limits also take in the parent's, moved by how the same samples fare on either side."""
    new, old = own.compare(values[:, own.positions]), shared.figures(paired - shared.means)
    misfit = [*own.misfit, *np.multiply(theirs.misfit, np.median(new.misfit / old.misfit)).round(3)]
    contrast = [
        *own.contrast,
        *np.add(theirs.contrast, np.median(new.contrast - old.contrast)).round(3),
    ]
    return replace(
        own,
        misfit=(float(min(misfit)), float(max(misfit))),
        contrast=(float(min(contrast)), float(max(contrast))),
    )


def _fitted(
    values: Floats,
    positions: Indices,
    model: Model,
    decision: Decision,
    unit: float,
    heritage: Heritage | None = None,
) -> Fingerprint:
    scores = model.scores(values)
    used = evenly_spaced(np.arange(len(values)), MAX_SAMPLES)
    own = values[np.ix_(used, positions)]

    def fit(rows: Indices) -> Profile:
        return _fresh(own[rows]) if heritage is None else _inherited(own, rows, heritage)

    profile = fit(np.arange(len(own)))
    likeness, surprises = _held_out(own, fit)
    calls = np.array(decision.decide(scores[used]))
    misfit, contrast = _ranges(likeness, calls, heritage)
    scored = [ScoredSample(model, decision, values[at], scores[at]) for at in used.tolist()]
    effects = np.zeros(values.shape[1])
    effects[model.positions] = _effects(model, values)
    tolerances = _tolerances(profile, surprises, scored, positions, effects[positions], unit)
    return Fingerprint(
        # A mean of a few samples, all 0 but one, would give that one away if it were exact.
        np.round(
            profile.means, (1 if len(values) < SELF_SUFFICIENT else 3) - round(np.log10(unit))
        ),
        profile.spreads,
        profile.loadings,
        profile.own_spreads,
        positions=positions,
        tolerances=tolerances,
        min_features=int(np.clip(-(-len(positions) // 2), MIN_FEATURES, MIN_BACKGROUND)),
        misfit=misfit,
        contrast=contrast,
        score_means=tuple(scores.mean(axis=0).tolist()),
        score_spreads=tuple(scores.std(axis=0, ddof=1).tolist()),
    )


def _effects(model: Model, values: Floats) -> Floats:
    """How much one unit of each of its features moves the scores."""
    if isinstance(model, LinearModel):
        effects: Floats = np.abs(model.effects).max(axis=0)
        return effects
    # Its scores have units of their own, and a feature that is idle in one patient may not be so
    # in the next.
    few, reach = values[:: -(-len(values) // 10)], 2 * values[:, model.positions].std(axis=0) + 1e-9
    spans = np.mean([np.abs(model.spans(one, model.positions, reach)) for one in few], axis=0)
    relative = np.nan_to_num(spans / (model.scores(values).std(axis=0) + 1e-300))
    return np.asarray(np.maximum(relative.max(axis=1) / reach, 1e-9))


def _deviations(fingerprint: Fingerprint) -> Floats:
    """The standard deviations that a fingerprint's limits stand for."""
    widths = np.array(
        [np.ptp(np.log(np.maximum(fingerprint.misfit, 1e-9))), np.ptp(fingerprint.contrast)]
    )
    widths /= 2 * OUTLIER_LIMIT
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
        shrink *= (directions[:, -count:] ** 2).max(axis=0) <= 1 / MIN_GROUP_SIZE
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
    expected = (BORROWED_SAMPLES + len(own) - 1) * parent.spreads**2
    if heritage.narrow and heritage.paired is not None:
        pairs = (_residuals(heritage.paired[rows]) ** 2).sum(axis=0)
        expected = BORROWED_SAMPLES * parent.spreads**2 + pairs
    growth = np.sqrt(squares / expected)
    return Profile(
        means, parent.spreads * growth, parent.loadings * growth, parent.own_spreads * growth
    )


def _held_out(values: Floats, fit: Callable[[Indices], Profile]) -> tuple[Floats, Floats]:
    """Each sample's likeness and surprises, under a profile that was fitted without it."""
    likeness, surprises = np.empty((len(values), 2)), np.empty_like(values)
    folds = np.arange(len(values)) % (len(values) if len(values) < SELF_SUFFICIENT else FOLDS)
    for fold in range(folds.max() + 1):
        profile = fit(np.flatnonzero(folds != fold))
        figures = profile.figures(values[folds == fold] - profile.means)
        likeness[folds == fold] = np.column_stack([figures.misfit, figures.contrast])
        surprises[folds == fold] = figures.surprises
    return likeness, surprises


def _ranges(
    likeness: Floats, calls: NDArray[Any], heritage: Heritage | None
) -> list[tuple[float, float]]:
    figures = np.column_stack([np.log(np.maximum(likeness[:, 0], 1e-3)), likeness[:, 1]])
    tail = np.quantile(figures[:, 0], TAIL, method="lower") + TAIL_ROOM
    groups = [figures[calls == call] for call in set(calls.tolist())]
    figures = _ordinary(figures)
    freedom = len(figures) - 1
    squares = figures.var(axis=0) * len(figures)
    if heritage is not None:
        squares, freedom = (
            squares + BORROWED_SAMPLES * heritage.deviations**2,
            freedom + BORROWED_SAMPLES,
        )
    # A small cohort's mean and deviation are themselves uncertain.
    widening = np.sqrt(1 + 1 / len(figures)) * (
        1 + max(0, 1 / freedom - 1 / SELF_SUFFICIENT) * OUTLIER_LIMIT
    )
    spreads = np.sqrt(squares / freedom)
    if heritage is None:  # a parent's limits have this room already
        spreads[1] = max(spreads[1], min(CENTRE_ROOM * spreads[1], ROOMIEST_CONTRAST))
    reach = np.outer(OUTLIER_LIMIT * np.maximum(spreads, MIN_DEVIATIONS), [-1, 1])
    if heritage is None:
        least = max(ROOMIEST_MISFIT, LEAST_DEVIATIONS * spreads[0], tail - figures[:, 0].mean())
        reach[0, 1] = min(least, reach[0, 1])
    ranges = figures.mean(axis=0)[:, None] + widening * reach
    # A rare class may be odd as a whole, and must still get its call.
    for group in (group for group in groups if len(group) >= MIN_GROUP_SIZE):
        middle, room = np.median(group, axis=0), CLASS_DEVIATIONS * robust_sd(figures)
        ranges[:, 0] = np.minimum(ranges[:, 0], middle - room)
        ranges[:, 1] = np.maximum(ranges[:, 1], middle + room)
    ranges[0] = np.exp(ranges[0])
    return [(float(f"{low:.4g}"), float(f"{high:.4g}")) for low, high in ranges]


def _ordinary(figures: Floats) -> Floats:
    """One odd sample must not widen the limits."""
    if len(figures) < 2 * MIN_GROUP_SIZE:
        return figures
    reach = OUTLIER_LIMIT * np.maximum(robust_sd(figures), MIN_DEVIATIONS)
    ordinary: Floats = figures[(np.abs(figures - np.median(figures, axis=0)) <= reach).all(axis=1)]
    return ordinary


def _tolerances(
    profile: Profile,
    surprises: Floats,
    scored: list[ScoredSample],
    positions: Indices,
    effects: Floats,
    unit: float,
) -> Floats:
    """How far each feature may lie from what the others predict.

    False alarms are spent where they buy most: the features that move the score most are held
    closest. All limits then widen until few held-out samples would lose their call.
    """
    modelled = surprise_errors(profile)
    modelled *= max(1, np.sqrt(np.mean((surprises / modelled) ** 2)))
    errors = np.sqrt(
        (BORROWED_SAMPLES * modelled**2 + (surprises**2).sum(axis=0))
        / (BORROWED_SAMPLES + len(surprises))
    )
    influence = effects * profile.spreads
    rarity = -np.log(np.maximum(influence / max(influence.sum(), 1e-300), 1e-4))
    for widening in np.arange(0, 20, 0.25):
        tolerances: Floats = np.maximum(
            (2.6 + (0.6 + widening) * rarity + widening / 2) * errors, MIN_TOLERANCE * unit
        )
        wild = np.argwhere((np.abs(surprises) > tolerances) & (effects > 0))
        lost = {
            row
            for row, at in wild.tolist()
            if scored[row].depends_on(positions[at], surprises[row, at], tolerances[at])
        }
        if len(lost) <= WILD_BUDGET * len(surprises):
            break
    return tolerances
