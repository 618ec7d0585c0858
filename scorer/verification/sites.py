"""What a batch shows and one sample cannot: that its site, lot or scale is not the signature's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scorer.core.arrays import Floats, Indices
from scorer.core.chain import Chain
from scorer.core.errors import InputError
from scorer.core.fingerprint import Fingerprint, Profile
from scorer.core.pipeline import Pipeline
from scorer.core.scale_mistakes import Likeness
from scorer.session import Batch

if TYPE_CHECKING:
    from scorer.verification.agreement import Precision
from scorer.verification.scales import shared_mistake

MIN_SAMPLES = 10
MAX_SAMPLES = 500  # more would show nothing further
MIN_FEATURES = 4
# A site's effect on a feature, relative to one sample's scatter. Home batches of the public cohorts
# lay below this, and other lots and labs above. Few features get room for chance.
MAX_EFFECT = 0.38
CHANCE_DEVIATIONS = 3
# The reasons that say nothing against the assay itself. A whole site may sequence less deeply.
SOUND = {
    None, "filled", "unverified", "foreign_profile", "wild_feature", "uncertain_gaps",
    "wrong_scale", "borderline", "low_depth", "missing_covariate", "bad_covariate", "censored",
    "not_detected",
}  # fmt: skip
_FOR_CHAINS = (
    "Check how they were processed. If that is as it should be, import the recipe again with a "
    "reference from this site; or if it has a cohort's constants, calibrate it with a bridge."
)


@dataclass(frozen=True)
class Verification:
    """Whether a batch of `samples` looks like the signature's own site, on so many `features`.

    It has `passed` unless its site `effect` is over the `limit`, or it shows a `mistake` of scale.
    `score_bias` is the likely size of the shift in each score, whose sign is unknown. `finding`
    and `advice` say all that in words.
    """

    passed: bool
    samples: int
    features: int
    effect: float
    limit: float
    mistake: str | None
    score_bias: tuple[float, ...]
    finding: str
    advice: str
    precision: "Precision | None" = None  # if a sample sheet shows replicates


class Survey:
    """Takes note of batches as they are scored."""

    def __init__(self, pipeline: Pipeline, cohort: int | None) -> None:
        """`cohort` is the number of samples that the fingerprint is of, if that is known."""
        self.pipeline, self.cohort = pipeline, cohort
        self.surprises: list[Floats] = []
        self.likenesses: list[Likeness] = []
        self.deep: list[bool] = []

    def note(self, batch: Batch) -> Batch:
        if (trace := batch.trace) and trace.profile and len(self.surprises) < MAX_SAMPLES:
            for row, likeness in zip(
                range(MAX_SAMPLES), Likeness.each(trace.profile), strict=False
            ):
                if batch.results[row].code in SOUND:
                    self.surprises.append(trace.profile.surprises[row].copy())
                    self.likenesses.append(likeness)
                    self.deep.append(batch.results[row].code != "low_depth")
        return batch

    def required(self) -> Verification:
        if isinstance(verdict := self.verdict(), str):
            raise InputError("cannot_verify", verdict)
        return verdict

    def verdict(self) -> Verification | str:
        """Or why there is none."""
        if (fingerprint := self.pipeline.fingerprint) is None:
            return "the signature has no fingerprint of its platform; import it with a reference"
        if len(self.surprises) < MIN_SAMPLES:
            count = len(self.surprises)
            return f"{count} samples are sound assays, and this needs {MIN_SAMPLES}; add some"
        values = np.array(self.surprises)[self.deep if np.mean(self.deep) > 0.75 else slice(None)]
        present = np.flatnonzero(np.isfinite(values).mean(axis=0) > 0.5)
        if len(present) < MIN_FEATURES:
            return f"most samples have under {MIN_FEATURES} known features; give the whole table"
        values = values[:, present]
        effect, limit, bias = self._site_effect(fingerprint, present, values)
        mistake = shared_mistake(self.likenesses, self.pipeline.input.scale)
        passed = effect <= limit and mistake is None
        name = mistake and mistake.name
        finding, advice = _in_words(effect, limit, bias, name, len(values))
        if not passed and not mistake and isinstance(self.pipeline.model, Chain):
            advice = _FOR_CHAINS
        return Verification(
            passed, len(values), values.shape[1], effect, limit, name, bias, finding, advice
        )

    def _site_effect(
        self, fingerprint: Fingerprint, present: Indices, given: Floats
    ) -> tuple[float, float, tuple[float, ...]]:
        """A site moves a feature's mean surprise, which sampling alone leaves near 0."""
        profile, model = fingerprint.on(present), self.pipeline.model
        typical = np.zeros(len(self.pipeline.features))
        typical[fingerprint.positions] = fingerprint.means
        effects = np.zeros((len(model.score_names), len(typical)))
        reach = np.full(len(model.positions), np.median(fingerprint.spreads))
        effects[:, model.positions] = model.spans(typical, model.positions, reach).T / reach
        errors = surprise_errors(profile)
        counts = np.isfinite(given).sum(axis=0)
        surprises = np.where(np.isfinite(given), given, np.nanmean(given, axis=0)) / errors
        # Another case mix moves the features as they vary with the score. That is no site's doing.
        mix = covariances(profile, effects[:, fingerprint.positions[present]])
        along = profile.figures(mix).surprises[: len(present) // MIN_FEATURES] / errors
        surprises -= surprises @ np.linalg.pinv(along, 1e-6) @ along
        sampling = surprises.var(axis=0) * len(given) / (counts - 1) / counts
        sampling += 1 / self.cohort if self.cohort else 0
        squares = surprises.mean(axis=0) ** 2 - sampling
        chance = CHANCE_DEVIATIONS * np.sqrt(2 / len(present)) * sampling.mean()
        size = np.sqrt(max(np.mean(squares * errors**2), 0))
        bias = size * np.linalg.norm(effects, axis=1)
        if uncertainty := self.pipeline.uncertainty:
            # Effects that lie along the factors cause no surprise. What the file measured has them.
            bias = np.maximum(bias, uncertainty.errors)
        return (
            float(np.sqrt(max(squares.mean(), 0))),
            float(np.sqrt(MAX_EFFECT**2 + chance)),
            tuple(bias.tolist()),
        )


def covariances(profile: Profile, weights: Floats) -> Floats:
    """From sums x features weights, how each feature varies with each weighted sum."""
    shared: Floats = weights @ profile.loadings.T @ profile.loadings
    return shared + weights * profile.own_spreads**2


def surprise_errors(profile: Profile) -> Floats:
    """The standard errors of the surprises."""
    return profile.own_spreads / np.sqrt(profile.regression[2])


def _in_words(
    effect: float, limit: float, bias: tuple[float, ...], mistake: str | None, count: int
) -> tuple[str, str]:
    if mistake:
        return f"These {count} samples look like {mistake}.", "Check the scale, and score again."
    figures = f"the site effect is {effect:.2f}, and the limit is {limit:.2f}"
    if effect <= limit:
        finding = f"These {count} samples look like the signature's own: {figures}."
        return finding, "Score them as they are. This does not prove their calls right."
    return (
        f"These {count} samples differ from the signature's site, lot or processing: {figures}. "
        f"Their scores may be biased by about {max(bias):.2g}, either way.",
        "Check how they were processed. If that is as it should be, make this site's own signature "
        "with `sigfmt calibrate`, which needs only 20 unlabelled samples.",
    )
