"""Finds a new site's offset from ordinary samples, with no labels and whatever their case mix.

Two things show it. The batch's mean profile: another case mix moves all the features that vary
with the score, and a platform does not. And the shape of its scores, which is a mixture of the
classes' own.
"""

from typing import NamedTuple

import numpy as np

from scorer.parts import Floats, Profile
from scorer.verification import covariances
from sigfmt.stats.mixture import ClassScores
from sigfmt.stats.robust import evenly_spaced

# All these were chosen on the public cohorts, with other draws than those that are reported.
MIX_DEVIATION = 1.0  # of a batch's mean score, in the parent cohort's standard deviations
FACTOR_VARIANCE = 0.25  # of a batch's mean along any other factor
EVENNESS = 0.6  # of the Dirichlet prior on the case mix; below 1, it expects lopsided batches too
PROFILE_DOUBT = 2.0  # a platform's effects are not independent, so the profile errs by more
FREEDOM = 4  # of Student's t, for errors that rest on a model
SLOPES = (0.4, 1.4)  # how far platforms compress or stretch scores
# The model is only roughly true, so a batch counts as at most so many samples: for the offset, and
# for its error.
MAX_SUPPORT, MAX_EVIDENCE = 30, 10
MAX_SAMPLES = 200
MAX_FEATURES = 600
DRAWS = 20_000


class Estimate(NamedTuple):
    """Of the mean scores that the parent's own platform would give a batch."""

    means: Floats
    covariance: Floats


def by_profile(parent: Profile, effects: Floats, values: Floats, usual: Floats) -> Estimate:
    """`effects` is scores x the parent's features, `values` samples x those, and `usual` what the
    parent's cohort scores.
    """
    used = np.union1d(
        evenly_spaced(np.arange(len(parent.means)), MAX_FEATURES),
        np.argsort(-np.abs(effects).max(axis=0))[:100],
    )
    along = covariances(parent, effects)
    inner = along @ effects.T
    # What a batch's mean may be at home: moved with the scores, along the factors, and by chance.
    to_mix = MIX_DEVIATION**2 * along.T @ np.linalg.pinv(inner, 1e-6, hermitian=True)
    factors = (FACTOR_VARIANCE + 1 / len(values)) * parent.loadings.T
    own = parent.own_spreads**2 / len(values)
    with_scores = (
        to_mix @ inner + factors @ (parent.loadings @ effects.T) + own[:, None] * effects.T
    )
    home = (
        to_mix[used] @ along[:, used]
        + factors[used] @ parent.loadings[:, used]
        + np.diag(own[used])
    )

    # A platform has its own level and contrast, and an effect on each feature.
    differences = (values.mean(axis=0) - parent.means)[used]
    free = np.column_stack([np.ones(len(used)), parent.means[used] - parent.means[used].mean()])
    home += 1e4 * free @ free.T
    left = differences - free @ np.linalg.lstsq(free, differences, rcond=None)[0]
    variance = left.var()
    for _ in range(3):
        gains = np.linalg.inv(home + variance * np.eye(len(used)))
        variance *= max(np.sum((gains @ differences) ** 2) / np.trace(gains), 0.01)
    gains = np.linalg.solve(home + (variance + 1e-6) * np.eye(len(used)), with_scores[used])
    covariance = effects @ with_scores - with_scores[used].T @ gains
    return Estimate(usual + differences @ gains, PROFILE_DOUBT**2 * covariance)


def by_mixture(classes: ClassScores, raw: Floats, prior: Estimate) -> tuple[Floats, Floats]:
    """The offsets and their errors, by importance sampling over case mixes and slopes."""
    random, whitening = np.random.default_rng(0), classes.whitening
    centre, back = raw.mean(axis=0), np.linalg.pinv(whitening)
    own = (raw[evenly_spaced(raw[:, 0].argsort(), MAX_SAMPLES)] - centre) @ whitening
    count, directions = min(len(raw), MAX_EVIDENCE), own.shape[1]
    mixes = random.dirichlet(np.full(len(classes.means), EVENNESS), DRAWS)
    slopes, noise = (
        random.uniform(*SLOPES, DRAWS),
        random.normal(size=(DRAWS, directions)),
    )
    # Each draw says what the batch's mean score truly is.
    means = mixes @ classes.means @ whitening + noise * 1.5 * own.std(axis=0) / np.sqrt(count)
    logs = np.concatenate(
        [
            classes.log_likelihoods(own / slopes[part, None, None] + means[part, None], mixes[part])
            for part in np.array_split(np.arange(DRAWS), 1 + own.size // 20)
        ]
    )
    each = logs / len(own) - directions * np.log(slopes)
    away = means - prior.means @ whitening
    precision = np.linalg.inv(
        whitening.T @ prior.covariance @ whitening + np.eye(directions) / count
    )
    squares = (away @ precision * away).sum(axis=1)
    logs = (noise**2).sum(axis=1) / 2 - (FREEDOM + directions) / 2 * np.log1p(squares / FREEDOM)

    def average(values: Floats, samples: int) -> Floats:
        posterior = logs + samples * each
        mean: Floats = np.average(values, axis=0, weights=np.exp(posterior - posterior.max()))
        return mean

    # The child has no slope, so its offset is made exact where the calls turn, at a score of 0.
    shared = prior.means - prior.means @ whitening @ back
    offsets = slopes[:, None] * (means @ back) + shared - centre
    best = average(offsets, min(len(raw), MAX_SUPPORT))
    return best, np.sqrt(average((offsets - best) ** 2, count))
