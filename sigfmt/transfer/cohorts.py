"""The two references that are just a cohort of the new site, with no pairs and no labels."""

from collections.abc import Sequence

import numpy as np

from scorer import Signature
from scorer.parts import Chain, Floats, Indices, InputError, Message, Profile, UsageError
from sigfmt.stats.mixture import CLASS_SCORES, ClassScores
from sigfmt.transfer import batches, offsets, unlabelled
from sigfmt.transfer.constants import frozen_on
from sigfmt.transfer.offsets import Line
from sigfmt.transfer.references import Fit, Reference, require_samples

# These limits were chosen on the public cohorts.
MIN_CASE_MIX = 20
MAX_DOUBT = 0.75  # the largest error of an offset, in the parent's deviations of scores
NARROWEST_UNLABELLED = 6.0  # one class alone spreads less than a cohort does


class CaseMix(Reference):
    basis, measures_error = "case mix", False

    def __init__(self, parent: Signature) -> None:
        super().__init__(parent)
        if parent.pipeline.fingerprint is None:
            raise UsageError(
                "no_reference",
                Message("the parent knows nothing of its cohort; use {bridge} or {labels}"),
            )
        self.fingerprint = parent.pipeline.fingerprint

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        self._comparable(raw, shared, batches.MAX_SPREAD_RATIO)
        return Fit(offsets.to_mean(raw, np.array(self.fingerprint.score_means)), len(raw), {})

    def refrozen(
        self, model: Chain, ids: Sequence[str], values: Floats, shared: tuple[Indices, Floats]
    ) -> tuple[Chain, Fit]:
        if self.measures_error:  # and so claims to hold for any case mix
            return super().refrozen(model, ids, values, shared)
        model = frozen_on(model, values)
        scores = model.scores(np.where(np.isnan(values), np.nanmedian(values, axis=0), values))
        self._comparable(scores, shared, batches.MAX_SPREAD_RATIO)
        return model, Fit(offsets.to_mean(scores, scores.mean(axis=0)), len(values), {})

    def _comparable(
        self, raw: Floats, shared: tuple[Indices, Floats], narrowest: float
    ) -> tuple[Profile, Floats, Floats]:
        require_samples(len(raw), MIN_CASE_MIX, "samples if they have neither labels nor a bridge")
        if (known := self._profiled(shared)) is None:
            detail = Message("the parent knows too few of these features; use {bridge} or {labels}")
            raise InputError("too_few_features", detail)
        profile, _, values = known
        batches.require_uncentred(values)
        batches.require_same_biology(profile, values, raw)
        batches.require_same_direction(profile, values)
        batches.require_same_spread(self.fingerprint, raw, narrowest)
        return known


class Unlabelled(CaseMix):
    basis, measures_error = "unlabelled samples", True

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        profile, effects, values = self._comparable(raw, shared, NARROWEST_UNLABELLED)
        fingerprint, spreads = self.fingerprint, np.array(self.fingerprint.score_spreads)
        mean = unlabelled.by_profile(profile, effects, values, np.array(fingerprint.score_means))
        shifts, errors = mean.means - raw.mean(axis=0), np.sqrt(np.abs(mean.covariance.diagonal()))
        if classes := _class_scores(self.parent):
            shifts, errors = unlabelled.by_mixture(classes, raw, mean)
            # The parent's own samples show where its classes lie only so well.
            sizes = (self.parent.manifest["training"] or {}).get("class_sizes") or {"": np.inf}
            errors = np.sqrt(
                errors**2 + classes.covariance.diagonal() / max(min(sizes.values()), 1)
            )
        if not (doubt := np.linalg.norm(errors) / np.linalg.norm(spreads)) <= MAX_DOUBT:
            detail = Message(
                "these samples leave the offset uncertain by {doubt:.0%} of the scores' spread, "
                "as when they are all of one class; add others, or use {bridge} or {labels}",
                doubt=doubt,
            )
            raise InputError("uncertain_offset", detail)
        line, noise = (
            Line(shifts, 1.0, errors, None),
            batches.added_noise(profile, effects, values),
        )
        return Fit(line, len(raw), {}, scatter=noise, freedom=unlabelled.FREEDOM)


def _class_scores(parent: Signature) -> ClassScores | None:
    """As stored. An older file of two classes has them in its AUC, if those spread alike."""
    manifest, model, fingerprint = (
        parent.manifest,
        parent.pipeline.model,
        parent.pipeline.fingerprint,
    )
    stored = manifest["metadata"].get(CLASS_SCORES)
    if found := ClassScores.from_json(stored, len(model.classes), len(model.score_names)):
        return found
    auc = (manifest["performance"] or {}).get("metrics", {}).get("auc", 0)
    sizes = list(map((manifest["training"] or {}).get("class_sizes", {}).get, model.classes))
    if (
        fingerprint is None
        or model.covariates
        or manifest["parent"]
        or len(sizes) != 2
        or not all(sizes)
        or not 0.5 < auc <= 1
    ):
        return None
    (mean,), (spread,) = fingerprint.score_means, fingerprint.score_spreads
    return ClassScores.from_auc(auc, mean, spread, sizes[1] / sum(sizes))
