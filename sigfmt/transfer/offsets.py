"""Finds the offset, and where it clearly helps the slope, that carry scores to a new platform.

`raw` is always samples x scores: the weighted sums on the new platform, with no offset.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scorer.parts import Floats, Indices, Mask

# A slope must beat the offset alone by this many standard errors of leave-one-out, and this share.
SLOPE_EVIDENCE = 2.0
SLOPE_GAIN = 0.05
MIN_SLOPE_SAMPLES = 10
# Or it must halve the loss, and stretch or shrink the scores by at least this factor.
PLAIN_GAIN, PLAIN_SLOPE = 0.5, 1.3
MAX_FOLDS = 500
# Labels are taken to be this often wrong, which keeps a slope finite for separated classes.
LABEL_DOUBT = 0.01


@dataclass(frozen=True)
class Line:
    offsets: Floats
    slope: float
    errors: Floats  # the offsets' standard errors, at the mean raw score
    held_out: Floats | None  # each sample's scores under a line fitted without it


# From fits x samples masks and whether to fit a slope: fits x scores offsets, and the slopes.
Fitter = Callable[[Mask, bool], tuple[Floats, Floats]]


def to_scores(raw: Floats, reference: Floats) -> Line:
    """Least squares against the scores that the samples should get."""

    def fit(masks: Mask, sloped: bool) -> tuple[Floats, Floats]:
        sample_weights = masks / masks.sum(axis=1, keepdims=True)
        x, y = raw - raw.mean(axis=0), reference - reference.mean(axis=0)
        slopes = np.ones(len(masks))
        if sloped:
            covariance, variance = (
                sample_weights @ (x * other).sum(axis=1)
                - ((sample_weights @ x) * (sample_weights @ other)).sum(axis=1)
                for other in (y, x)
            )
            slopes = covariance / np.maximum(variance, 1e-300)
        return sample_weights @ reference - slopes[:, None] * (sample_weights @ raw), slopes

    return _choose(raw, fit, lambda scores: ((scores - reference) ** 2).sum(axis=1), paired=True)


def to_classes(raw: Floats, classes: Indices, priors: Floats, known: Floats | float = 0) -> Line:
    """Logistic regression in which each class counts by its prior, however many samples it has."""
    members = np.eye(len(priors))[classes]
    wanted = members * (1 - LABEL_DOUBT) + LABEL_DOUBT / len(priors)
    centre = (members / members.sum(axis=0) @ priors) @ raw

    def logits(scores: Floats) -> Floats:
        return np.concatenate([0 * scores, scores], axis=-1) if raw.shape[1] == 1 else scores

    def log_probabilities(logits: Floats) -> Floats:
        logs: Floats = logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
        return logs

    fixed = logits(known + 0 * raw)  # the covariates' part
    # Samples x classes x parameters: an offset a score, then the slope.
    design = np.zeros((*members.shape, raw.shape[1] + 1))
    design[..., :-1], design[..., -1] = logits(np.eye(raw.shape[1])).T, logits(raw - centre)

    def fit(masks: Mask, sloped: bool) -> tuple[Floats, Floats]:
        sample_weights = masks * ((priors / (masks @ members)) @ members.T)
        free = np.append(np.ones(raw.shape[1]), sloped)
        parameters = np.tile(1 - free, (len(masks), 1))

        def loss(trial: Floats) -> Floats:
            total: Floats = -np.einsum(
                "fn,nk,fnk->f",
                sample_weights,
                wanted,
                log_probabilities(np.inner(trial, design) + fixed),
            )
            return total

        for _ in range(100):
            probabilities = np.exp(log_probabilities(np.inner(parameters, design) + fixed))
            centred = (design - np.einsum("fnk,nkp->fnp", probabilities, design)[:, :, None]) * free
            gradient = -np.einsum("fn,nk,fnkp->fp", sample_weights, wanted, centred)
            hessian = np.einsum(
                "fnk,fnkp,fnkq->fpq", sample_weights[..., None] * probabilities, centred, centred
            )
            step = np.linalg.solve(hessian + 1e-9 * np.eye(len(free)), -gradient[..., None])[..., 0]
            if np.abs(gradient).max() < 1e-10:
                break
            before = loss(parameters) + 1e-13
            while (worse := loss(parameters + step) > before).any():
                step[worse] /= 2
            parameters += step
        return parameters[:, :-1] - parameters[:, -1:] * centre, parameters[:, -1]

    weights = len(raw) * members @ (priors / members.sum(axis=0))
    return _choose(
        raw,
        fit,
        lambda scores: -weights * (wanted * log_probabilities(logits(scores) + fixed)).sum(axis=1),
    )


def to_events(raw: Floats, expected: Floats, events: Floats) -> Line:
    """The offset at which the parent's baseline expects as many events as there were."""
    centre = raw.mean()

    def fit(masks: Mask, sloped: bool) -> tuple[Floats, Floats]:
        # The likelihood is smooth and has one parameter left, so a fine grid is enough.
        slopes = np.geomspace(0.1, 10, 461) if sloped else np.ones(1)
        scaled = np.clip((raw - centre) * slopes, -200, 200)
        total = masks @ events[:, None]
        levels = np.log(total / np.maximum((masks * expected) @ np.exp(scaled), 1e-300))
        best = (total * levels + (masks * events) @ scaled).argmax(axis=1)
        return (levels[np.arange(len(masks)), best] - slopes[best] * centre)[:, None], slopes[best]

    return _choose(raw, fit, lambda scores: expected * np.exp(scores[:, 0]) - events * scores[:, 0])


def to_mean(raw: Floats, means: Floats) -> Line:
    """The offset that gives the cohort the parent's mean score."""
    return Line(means - raw.mean(axis=0), 1.0, raw.std(axis=0, ddof=1) / np.sqrt(len(raw)), None)


def _choose(
    raw: Floats, fit: Fitter, losses: Callable[[Floats], Floats], *, paired: bool = False
) -> Line:
    count = min(len(raw), MAX_FOLDS)
    folds = np.arange(len(raw)) % count
    masks = folds != np.arange(-1, count)[:, None]

    def line(sloped: bool) -> tuple[Line, Floats]:
        parts = [fit(batch, sloped) for batch in np.array_split(masks, 1 + masks.size // 50_000)]
        offsets, slopes = map(np.concatenate, zip(*parts, strict=True))
        held_out = offsets[folds + 1] + slopes[folds + 1, None] * raw
        # The jackknife.
        errors = (offsets + slopes[:, None] * raw.mean(axis=0))[1:].std(axis=0) * np.sqrt(count - 1)
        return Line(offsets[0], float(slopes[0]), errors, held_out), losses(held_out)

    plain, plain_losses = line(False)
    if (len(raw) < MIN_SLOPE_SAMPLES and not paired) or np.abs(plain_losses).mean() < 1e-16:
        return plain
    sloped, sloped_losses = line(True)
    gain = plain_losses - sloped_losses
    needed = max(
        SLOPE_EVIDENCE * gain.std(ddof=1) / np.sqrt(len(gain)),
        SLOPE_GAIN * abs(plain_losses.mean()),
    )
    # A wrong log base shows even in a few samples.
    plainly = paired and sloped_losses.mean() < PLAIN_GAIN * plain_losses.mean()
    plainly &= not 1 / PLAIN_SLOPE < sloped.slope < PLAIN_SLOPE
    helps = (len(raw) >= MIN_SLOPE_SAMPLES and gain.mean() > needed) or plainly
    return sloped if helps and sloped.slope > 0 else plain
