"""The things that can tell a calibration what its samples should score."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorer import Signature
from scorer.parts import (
    Chain,
    Floats,
    Indices,
    InputError,
    Json,
    Likeness,
    Mask,
    Message,
    Profile,
    Reason,
    Samples,
    Scale,
    UsageError,
    as_linear,
    joint_effect,
    some,
)
from scorer.readers import (
    Data,
    Request,
    blame,
    blocks_of,
    matched,
    read_samples,
    require_no_error,
    roles_of,
    scale_named,
)
from sigfmt.data.joining import Wanted
from sigfmt.data.labels import Labels
from sigfmt.data.targets import class_positions, is_finite_number, survival
from sigfmt.stats.correlation import correlation
from sigfmt.stats.metrics import metrics
from sigfmt.stats.robust import robust_sd
from sigfmt.stats.target import MIN_GROUP_SIZE, Target
from sigfmt.transfer import batches, offsets
from sigfmt.transfer.constants import carried_over
from sigfmt.transfer.offsets import Line
from sigfmt.transfer.pairs import sound_pairs

log = logging.getLogger(__name__)

# These limits are chosen, to refuse what is plainly broken and no more.
# Scores disagree if they correlate less than this, unless they also differ little.
MIN_CORRELATION = 0.6
SMALL_DIFFERENCE = 0.6  # of the standard deviation of the parent's scores
MIN_CLASS_SIZE = 2  # so that leaving one out leaves every class
MAX_FOLDS = 100
ROBUST_SAMPLES = 10
NOISE_SAMPLES = 20
ROBUST_ROOM = 1.2  # differences have longer tails than a normal distribution
MIN_CONCORDANCE = 0.55
MIN_AUC = 0.6
MIN_GAIN_OVER_CHANCE = 1.2  # of the balanced accuracy, with several classes


@dataclass(frozen=True)
class Fit:
    line: Line
    samples: int
    metrics: dict[str, float]
    sound: Mask | None = None  # the samples that were used, if not all
    # How far single scores stray, beyond the offsets' errors, where that was measured.
    scatter: Floats | float = 0
    paired: bool = False  # whether that is against each sample's own true score
    freedom: int | None = None  # of the errors, if less than the samples give
    truth: Target | None = None  # with the scores that the metrics are of, if there is one
    scores: Floats | None = None


class Reference(ABC):
    basis: str
    measures_error = True  # or else its offset rests on an assumption
    wanted: Wanted | None = None  # the samples that it knows, unless it serves any

    def __init__(self, parent: Signature) -> None:
        self.parent = parent

    @abstractmethod
    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        """From the samples' weighted sums on the new platform, and their shared features there."""

    def refrozen(
        self, model: Chain, ids: Sequence[str], values: Floats, shared: tuple[Indices, Floats]
    ) -> tuple[Chain, Fit]:
        """A chain has no offset to move, but it may have constants that it took from a cohort."""
        detail = Message(
            "this formula's constants depend on a cohort's case mix, which {basis} cannot undo; "
            "give {bridge}, or {assume_same_case_mix}",
            basis=self.basis,
        )
        raise UsageError("no_reference", detail)

    def outputs(self, ids: Sequence[str]) -> Floats | None:
        """The samples after the parent's steps, if they were measured on its platform."""
        return None

    def _profiled(self, shared: tuple[Indices, Floats]) -> tuple[Profile, Floats, Floats] | None:
        """On the fingerprint's features that the samples have: that, the effects and the values."""
        pipeline = self.parent.pipeline
        if (fingerprint := pipeline.fingerprint) is None:
            return None
        both, theirs, own = np.intersect1d(fingerprint.positions, shared[0], return_indices=True)
        effects = np.zeros((len(fingerprint.score_spreads), len(pipeline.features)))
        typical, positions = np.zeros(len(pipeline.features)), pipeline.model.positions
        typical[fingerprint.positions] = fingerprint.means
        effects[:, positions] = pipeline.model.spans(typical, positions, np.ones(len(positions))).T
        return (
            (fingerprint.on(theirs), effects[:, both], shared[1][:, own]) if len(both) > 1 else None
        )

    def _to_scores(self, raw: Floats, wanted: Floats, known: Floats | float = 0) -> Fit:
        """`known` is the covariates' part of the wanted scores."""
        figures = self._agreement(raw, wanted - known)
        line = offsets.to_scores(raw, wanted - known)
        assert line.held_out is not None
        figures |= self._errors(scores := line.held_out + known, wanted)
        truth = Target("gaussian", wanted[:, 0]) if wanted.shape[1] == 1 else None
        return Fit(line, len(raw), figures, truth=truth, scores=scores)

    def _errors(self, held_out: Floats, wanted: Floats) -> dict[str, float]:
        decision = self.parent.pipeline.decision
        name = "rmse of the scores that give the call" if decision.scores else "rmse"
        figures = {name: float(np.sqrt(np.mean(decision.own(held_out - wanted) ** 2)))}
        same = np.array(decision.decide(held_out)) == np.array(decision.decide(wanted))
        return figures | ({"agreement": float(same.mean())} if decision.calls else {})

    def _agreement(self, raw: Floats, wanted: Floats) -> dict[str, float]:
        fingerprint, decision = self.parent.pipeline.fingerprint, self.parent.pipeline.decision
        agreement = float(correlation(*((x - x.mean(axis=0)).ravel() for x in (raw, wanted))))
        difference = float((wanted - raw).std(axis=0, ddof=1).mean())
        known = decision.own(np.array(fingerprint.score_spreads)) if fingerprint else [0]
        spread = max(wanted.std(axis=0, ddof=1).mean(), *known)
        if agreement < MIN_CORRELATION and difference > SMALL_DIFFERENCE * spread:
            raise InputError(
                "scores_disagree",
                Message(
                    "the new platform's scores correlate {r:.2f} with the {basis}, and the limit "
                    "is {limit}; no offset can mend that. Check the pairing and the scale, or "
                    "train with {paired}",
                    r=agreement,
                    basis=self.basis,
                    limit=MIN_CORRELATION,
                ),
            )
        return {"correlation": agreement}


class Bridge(Reference):
    basis = "bridge samples"

    def __init__(self, parent: Signature, data: Data, scale: str | None, layout: Json) -> None:
        super().__init__(parent)
        self.scores: dict[str, Floats] = {}
        self.values: dict[str, Floats] = {}
        self.codes: Counter[str | None] = Counter()
        self.likenesses: list[Likeness] = []
        request = Request.for_input(parent.pipeline.input, scale_named(scale), **layout)
        for part in [data] if isinstance(data, Samples) else data:
            with blame("the bridge" if isinstance(part, Samples) else part):
                samples = part if isinstance(part, Samples) else read_samples(part, request)
                self._add(samples, scale_named(scale))
        batches.require_right_scale(self.likenesses, parent.pipeline.input.scale)
        if 2 * self.codes["foreign_profile"] > len(self.scores) or not self.scores:
            detail = Message(
                "the parent refuses most of the bridge ({codes}); {bridge} takes the samples as "
                "the parent's own platform measured them, and the data is the new one's",
                codes=some([code for code in self.codes if code]),
            )
            raise InputError("foreign_bridge", detail)
        self.wanted = Wanted.all_of(self.scores)

    def _add(self, samples: Samples, scale: Scale | None) -> None:
        pipeline = self.parent.pipeline
        pipeline.require_scale(samples, scale)
        match = matched(pipeline.input, samples, pipeline.required, scale)
        for block in blocks_of(samples, len(pipeline.input)):
            roles = roles_of(block, scale or pipeline.input.scale)
            trace = pipeline.run(block, *pipeline.line_up(block, match), platform_asserted=True)
            require_no_error(trace)
            self.likenesses += Likeness.each(trace.profile) if trace.profile else ()
            for row, name in enumerate(block.names):
                if roles and roles[row]:
                    continue
                if name in self.scores:
                    raise InputError("duplicate_sample", f"several samples are {name}; keep one")
                reason = trace.reasons.get(row)
                self.codes[code := reason.code if reason else None] += 1
                # An unusual patient still shows how the platforms differ. A failed assay does not.
                if code in (None, "foreign_profile", "wild_feature", "wrong_scale", "borderline"):
                    self.scores[name], self.values[name] = trace.scores[row], trace.outputs[row]
                else:
                    log.info("Left out the bridge sample %s. %s.", name, reason)

    def outputs(self, ids: Sequence[str]) -> Floats:
        return np.array([self.values[name] for name in ids])

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        old, new, sound = self.outputs(ids)[:, shared[0]], shared[1], self._sound(ids, shared)
        wanted = np.array([self.scores[name] for name in ids])
        fit = self._to_scores(raw[sound], wanted[sound])
        differences = (wanted - fit.line.slope * raw)[sound]
        # A swapped pair must not blur every call, but the median of a few is too rough.
        scatter = differences.std(axis=0, ddof=1 + (fit.line.slope != 1))
        if fit.samples >= ROBUST_SAMPLES:
            scatter = np.minimum(scatter, ROBUST_ROOM * robust_sd(differences))
        else:
            # A few scores may agree by luck. Their features, taken as independent, do not.
            model = as_linear(self.parent.pipeline.model)
            _, own, theirs = np.intersect1d(model.positions, shared[0], return_indices=True)
            gaps = (old - fit.line.slope * new)[sound]
            gaps = (gaps - np.nanmedian(gaps - gaps.mean(axis=0), axis=1, keepdims=True))[:, theirs]
            scatter = np.maximum(
                scatter, np.sqrt(model.effects[:, own] ** 2 @ gaps.var(axis=0, ddof=1))
            )
        return replace(fit, sound=sound, scatter=scatter, paired=True)

    def refrozen(
        self, model: Chain, ids: Sequence[str], values: Floats, shared: tuple[Indices, Floats]
    ) -> tuple[Chain, Fit]:
        sound, theirs = self._sound(ids, shared), self.parent.pipeline.model
        assert isinstance(theirs, Chain)
        values, before = values[sound], theirs.values(self.outputs(ids)[sound])
        wanted, folds = before[:, model.results], np.arange(len(values)) % MAX_FOLDS
        held_out = np.empty_like(wanted)
        for fold in set(folds.tolist()):
            fitted = carried_over(model, values[folds != fold], before[folds != fold])
            held_out[folds == fold] = fitted.scores(values[folds == fold])
        own = self.parent.pipeline.decision.own
        figures = self._agreement(own(held_out), own(wanted)) | self._errors(held_out, wanted)
        scatter, nothing = (
            np.sqrt(np.mean((held_out - wanted) ** 2, axis=0)),
            np.zeros(len(model.names)),
        )
        line = Line(nothing, 1.0, scatter / np.sqrt(len(values)), held_out)
        fit = Fit(line, len(values), figures, sound, scatter=scatter, paired=True)
        return carried_over(model, values, before), fit

    def _sound(self, ids: Sequence[str], shared: tuple[Indices, Floats]) -> Mask:
        require_samples(len(ids), MIN_GROUP_SIZE, self.basis)
        old = self.outputs(ids)[:, shared[0]]
        complete = np.all(np.isfinite(old), axis=0)
        return sound_pairs(old[:, complete], shared[1][:, complete], ids)


class Labelled(Reference):
    basis = "labels"

    def __init__(self, parent: Signature, labels: Labels) -> None:
        super().__init__(parent)
        self.labels, self.wanted = labels, labels.wanted

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        labels, model = self.labels.targets(ids), self.parent.pipeline.model
        known = np.array([self._covariate_effect(name) for name in ids])
        if model.link == "log_hazard" or "event" in self.labels.facts:
            return self._with_noise(self._to_survival(raw, known, ids), shared)
        positions = class_positions(labels, model.classes)
        if min(positions) >= 0:
            truth = Target("", np.array(positions, float), model.classes)
            return self._with_noise(self._to_classes(raw, known, truth), shared)
        unknown = sorted({label for label, at in zip(labels, positions, strict=True) if at < 0})
        scored = raw.shape[1] == 1 and all(map(is_finite_number, labels))
        # Whole or repeated numbers are another coding of classes, or hold a typo.
        if scored and model.classes:
            numbers = set(map(float, labels))
            scored = 2 * len(numbers) > len(labels) and not all(map(float.is_integer, numbers))
        if not scored:
            wanted = f"one of {some(model.classes)}" if model.classes else "a gold-standard score"
            raise InputError(
                "unknown_class", f"the labels hold {some(unknown)}; each must be {wanted}"
            )
        return self._to_scores(raw, np.array(labels, float)[:, None], known)

    def _with_noise(self, fit: Fit, shared: tuple[Indices, Floats]) -> Fit:
        """Labels show the offset, but not how far a single score strays from its home value."""
        if fit.samples < NOISE_SAMPLES or (known := self._profiled(shared)) is None:
            return fit
        return replace(fit, scatter=fit.line.slope * batches.added_noise(*known))

    def _covariate_effect(self, name: str) -> Floats:
        covariates = self.parent.pipeline.model.covariates
        columns = zip(covariates, self.labels.covariates.values(), strict=True)
        effect = joint_effect(covariates, {one.name: cells[name] for one, cells in columns})
        if isinstance(effect, Reason):
            raise InputError(effect.code, f"sample {name}: {effect.detail}")
        return effect

    def _to_survival(self, raw: Floats, known: Floats, ids: Sequence[str]) -> Fit:
        model, happened = self.parent.pipeline.model, self.labels.of(ids, "event")
        if not model.times or happened is None:
            detail = Message("survival labels need {event}, and a Cox signature with a baseline")
            raise UsageError("no_event", detail)
        truth = survival(self.labels.targets(ids), happened)
        # Follow-up counts only as far as the parent's baseline goes.
        hazards = -np.log(np.maximum([1, *model.baseline], 1e-12))
        expected = np.interp(truth.values[:, 0], [0, *model.times], hazards) * np.exp(known[:, 0])
        events = truth.values[:, 1] * (truth.values[:, 0] <= model.times[-1])
        require_samples(
            int(events.sum()), MIN_GROUP_SIZE, f"events by the time {model.times[-1]:g}"
        )
        line = offsets.to_events(raw, expected, events)
        # Leaving one out biases a ranking against itself, and the offset changes no ranking.
        figures = metrics(scores := line.slope * raw + line.offsets + known, truth)
        if figures["concordance"] < MIN_CONCORDANCE:
            raise InputError(
                "scores_disagree",
                "the new scores do not rank survival; check the labels and the scale",
            )
        return Fit(line, len(raw), figures, truth=truth, scores=scores)

    def _to_classes(self, raw: Floats, known: Floats, truth: Target) -> Fit:
        if rare := [name for name, size in truth.class_sizes.items() if size < MIN_CLASS_SIZE]:
            raise InputError(
                "missing_class",
                f"the labels need {MIN_CLASS_SIZE} samples of every class, unlike {some(rare)}; "
                "add some",
            )
        # The parent's class mix sets its cut-off, so it sets the child's too.
        fractions = (self.parent.manifest["training"] or {}).get("class_shares", {})
        priors = np.array([fractions.get(name) or 1 / len(truth.classes) for name in truth.classes])
        line = offsets.to_classes(raw, truth.values.astype(np.intp), priors / priors.sum(), known)
        assert line.held_out is not None
        figures = metrics(line.held_out + known, truth, self.parent.pipeline.decision)
        gain = figures.get("balanced_accuracy", 1) * len(priors)
        if figures.get("auc", 1) < MIN_AUC or gain < MIN_GAIN_OVER_CHANCE:
            raise InputError(
                "scores_disagree",
                "on the new platform the scores do not tell the classes apart, and no offset can "
                "mend that; check the labels and the scale",
            )
        return Fit(line, len(raw), figures, truth=truth, scores=line.held_out + known)


def require_samples(count: int, needed: int, what: str) -> None:
    if count < needed:
        raise InputError("too_few_samples", f"calibration needs {needed} {what}, and has {count}")
