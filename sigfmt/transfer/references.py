"""The three things that can tell a calibration what its samples should score."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.covariates import contribution
from scorer.core.errors import InputError, UsageError, blame, some
from scorer.core.samples import Reason, Samples
from scorer.readers import read_blocks
from scorer.results import ERROR
from scorer.session import request_for
from scorer.signature import Signature
from sigfmt.data.joining import MIN_SAMPLES
from sigfmt.data.options import DataOptions, files_or_samples, sample_ids
from sigfmt.stats.metrics import metrics
from sigfmt.stats.target import Target, class_positions, is_finite_number, survival
from sigfmt.transfer import offsets
from sigfmt.transfer.offsets import Line
from sigfmt.transfer.pairs import correlation, sound_pairs

log = logging.getLogger(__name__)

# Scores disagree if they correlate less than this, unless they also differ little.
MIN_CORRELATION = 0.6
SMALL_DIFFERENCE = 0.6  # of the standard deviation of the parent's scores
MIN_CLASS_SIZE = 2
MIN_CASE_MIX = 20


@dataclass(frozen=True)
class Shared:
    """The features of both platforms, by their positions among each one's outputs."""

    old: Indices
    new: Indices

    def of(self, values: Floats) -> tuple[Indices, Floats]:
        return self.old, values[:, self.new]


@dataclass(frozen=True)
class Fit:
    line: Line
    samples: int
    metrics: dict[str, float]
    sound: Mask | None = None  # the samples that were used, if not all


class Reference(ABC):
    basis: str
    ids: Collection[str]  # of the samples that it knows

    def __init__(self, parent: Signature) -> None:
        self.parent = parent

    @abstractmethod
    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        """From the samples' weighted sums on the new platform, and their shared features there."""

    def normalised(self, ids: Sequence[str]) -> Floats | None:
        """The samples after the parent's steps, if they were measured on its platform."""
        return None

    def _to_scores(self, raw: Floats, wanted: Floats, known: Floats | float = 0) -> Fit:
        """`known` is the covariates' part of the wanted scores."""
        fingerprint, decision = self.parent.pipeline.fingerprint, self.parent.pipeline.decision
        wanted = wanted - known
        agreement = float(correlation(*((x - x.mean(axis=0)).ravel() for x in (raw, wanted))))
        difference = float((wanted - raw).std(axis=0, ddof=1).mean())
        spread = max(
            wanted.std(axis=0, ddof=1).mean(), *(fingerprint.score_spreads if fingerprint else [0])
        )
        if agreement < MIN_CORRELATION and difference > SMALL_DIFFERENCE * spread:
            raise InputError(
                "scores_disagree",
                f"the new platform's scores correlate {agreement:.2f} with the {self.basis}, and "
                f"the limit is {MIN_CORRELATION}; no offset can mend that. Check the pairing and "
                "the scale, or train with --paired",
            )
        line = offsets.to_scores(raw, wanted)
        assert line.held_out is not None
        figures = {
            "correlation": agreement,
            "rmse": float(np.sqrt(np.mean((line.held_out - wanted) ** 2))),
        }
        if decision.calls:
            same = np.array(decision.decide(line.held_out + known)) == np.array(
                decision.decide(wanted + known)
            )
            figures["agreement"] = float(same.mean())
        return Fit(line, len(raw), figures)


class Bridge(Reference):
    basis = "bridge samples"

    def __init__(self, parent: Signature, data: Any, scale: str | None) -> None:
        super().__init__(parent)
        self.scores: dict[str, tuple[float, ...]] = {}
        self.values: dict[str, Floats] = {}
        self.doubts: Counter[str | None] = Counter()
        given = files_or_samples(data, {})
        for source in [given] if isinstance(given, Samples) else given:
            with blame("the bridge" if isinstance(source, Samples) else source):
                request = request_for(parent.pipeline, scale)
                blocks = (
                    source.blocks(len(request.features))
                    if isinstance(source, Samples)
                    else read_blocks(source, request)
                )
                for block in blocks:
                    self._add(block, scale)
        codes = [code for code in self.doubts if code]
        if 2 * self.doubts["foreign_profile"] > len(self.scores) or not self.scores:
            raise InputError(
                "foreign_bridge",
                f"the parent refuses most of the bridge ({some(codes)}); "
                "--bridge takes the data from the parent's own platform, and DATA the new one's",
            )
        self.ids = self.scores.keys()

    def _add(self, samples: Samples, scale: str | None) -> None:
        pipeline = self.parent.pipeline
        scored = pipeline.run(pipeline.line_up(samples, scale), samples, vouched=True)
        for row, outputs in zip(*scored, strict=True):
            if row.status == ERROR:
                detail = str(row.detail).removeprefix(f"{samples.file}: ")
                raise InputError(str(row.code), f"sample {row.sample}: {detail}")
            if row.sample in self.scores:
                raise InputError("duplicate_sample", f"several samples are {row.sample}; keep one")
            self.doubts[row.code] += 1
            # An unusual patient still shows how the platforms differ. A failed assay does not.
            if row.code in (None, "foreign_profile", "wild_feature"):
                self.scores[row.sample], self.values[row.sample] = row.scores, outputs
            else:
                log.info("Left out the bridge sample %s. %s.", row.sample, row.reason)

    def normalised(self, ids: Sequence[str]) -> Floats:
        return np.array([self.values[name] for name in ids])

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        require_samples(len(ids), MIN_SAMPLES, self.basis)
        old, new = self.normalised(ids)[:, shared[0]], shared[1]
        complete = np.all(np.isfinite(old), axis=0)
        sound = sound_pairs(old[:, complete], new[:, complete], ids)
        wanted = np.array([self.scores[name] for name in ids])
        return replace(self._to_scores(raw[sound], wanted[sound]), sound=sound)


class Labels(Reference):
    basis = "labels"

    def __init__(self, parent: Signature, facts: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__(parent)
        self.facts, self.ids = facts, facts.keys()

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        labels, model = [self.facts[name]["target"] for name in ids], self.parent.pipeline.model
        known = np.array([self._clinical(name) for name in ids])
        if model.link == "log_hazard" or "event" in self.facts[ids[0]]:
            return self._to_survival(raw, known, ids)
        positions = class_positions(labels, model.classes)
        if min(positions) >= 0:
            return self._to_classes(
                raw, known, Target("", np.array(positions, float), model.classes)
            )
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

    def _clinical(self, name: str) -> Floats:
        covariates = self.parent.pipeline.model.covariates
        added = contribution(
            covariates, {one.name: self.facts[name][f"covariate {one.name}"] for one in covariates}
        )
        if isinstance(added, Reason):
            raise InputError(added.code, f"sample {name}: {added.detail}")
        return added

    def _to_survival(self, raw: Floats, known: Floats, ids: Sequence[str]) -> Fit:
        model = self.parent.pipeline.model
        if not model.times or "event" not in self.facts[ids[0]]:
            raise UsageError(
                "no_event",
                "survival labels need --event, and a Cox signature with a baseline",
            )
        truth = survival(
            *([self.facts[name][fact] for name in ids] for fact in ("target", "event"))
        )
        # Follow-up counts only as far as the parent's baseline goes.
        hazards = -np.log(np.maximum([1, *model.baseline], 1e-12))
        expected = np.interp(truth.values[:, 0], [0, *model.times], hazards) * np.exp(known[:, 0])
        events = truth.values[:, 1] * (truth.values[:, 0] <= model.times[-1])
        require_samples(int(events.sum()), MIN_SAMPLES, f"events by the time {model.times[-1]:g}")
        line = offsets.to_events(raw, expected, events)
        # Leaving one out biases a ranking against itself, and no fitted number enters this one.
        figures = metrics(line.slope * raw + known, truth)
        if figures["concordance"] < 0.55:
            raise InputError(
                "scores_disagree",
                "the new scores do not rank survival; check the labels and the scale",
            )
        return Fit(line, len(raw), figures)

    def _to_classes(self, raw: Floats, known: Floats, truth: Target) -> Fit:
        if rare := [name for name, size in truth.class_sizes.items() if size < MIN_CLASS_SIZE]:
            raise InputError(
                "missing_class",
                f"the labels need {MIN_CLASS_SIZE} samples of every class, unlike {some(rare)}; "
                "add some",
            )
        # The parent's class shares set its cut-off, so they set the child's too.
        shares = (self.parent.manifest["training"] or {}).get("class_shares", {})
        priors = np.array([shares.get(name) or 1 / len(truth.classes) for name in truth.classes])
        line = offsets.to_classes(raw, truth.values.astype(np.intp), priors / priors.sum(), known)
        assert line.held_out is not None
        figures = metrics(line.held_out + known, truth)
        if figures.get("auc", 1) < 0.6 or figures.get("balanced_accuracy", 1) < 1.2 / len(priors):
            raise InputError(
                "scores_disagree",
                "on the new platform the scores do not tell the classes apart, and no offset can "
                "mend that; check the labels and the scale",
            )
        return Fit(line, len(raw), figures)


class CaseMix(Reference):
    basis = "case mix"

    def __init__(self, parent: Signature, data: Samples | list[Path], options: DataOptions) -> None:
        super().__init__(parent)
        if parent.pipeline.fingerprint is None:
            raise UsageError(
                "no_reference", "the parent knows nothing of its cohort; use --bridge or --labels"
            )
        self.means = np.array(parent.pipeline.fingerprint.score_means)
        self.ids = sample_ids(data, parent.pipeline.features, options)

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        require_samples(len(ids), MIN_CASE_MIX, "samples to stand for a case mix")
        return Fit(offsets.to_mean(raw, self.means), len(raw), {})


def require_samples(count: int, needed: int, what: str) -> None:
    if count < needed:
        raise InputError("too_few_samples", f"calibration needs {needed} {what}, and has {count}")
