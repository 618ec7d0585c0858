"""The three things that can tell a calibration what its samples should score."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.errors import InputError, UsageError, blame, some
from scorer.readers import read_samples
from scorer.readers.numbers import is_number
from scorer.results import ERROR
from scorer.samples import Samples
from scorer.signature import Signature
from scorer.steps import apply_steps
from sigfmt import offsets
from sigfmt.cohort import files_or_samples, sample_ids
from sigfmt.metrics import metrics
from sigfmt.offsets import Line
from sigfmt.pairing import MIN_SAMPLES
from sigfmt.pairs import correlation, sound_pairs
from sigfmt.target import Target, class_positions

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

    def _to_scores(self, raw: Floats, wanted: Floats) -> Fit:
        fingerprint, decision = self.parent.pipeline.fingerprint, self.parent.pipeline.decision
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
            same = np.array(decision.decide(line.held_out)) == np.array(decision.decide(wanted))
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
                features = parent.pipeline.input.features
                self._add(
                    source
                    if isinstance(source, Samples)
                    else read_samples(source, features=features),
                    scale,
                )
        codes = [code for code in self.doubts if code]
        if 2 * self.doubts["foreign_profile"] > len(self.scores) or not self.scores:
            raise InputError(
                "foreign_bridge",
                f"the parent refuses most of the bridge ({some(codes)}); "
                "--bridge takes the data from the parent's own platform, and DATA the new one's",
            )
        self.ids = self.scores.keys()

    def _add(self, samples: Samples, scale: str | None) -> None:
        pipeline, values = self.parent.pipeline, self.parent.line_up(samples, scale)
        rows = pipeline.run(values, samples.names, "", samples.lanes, vouched=True)
        for at, (row, outputs) in enumerate(
            zip(rows, apply_steps(pipeline.steps, values), strict=True)
        ):
            if at in samples.faults or row.status == ERROR:
                code, detail = samples.faults.get(at) or str(row.reason).split(": ", 1)
                raise InputError(code, f"sample {row.sample}: {detail}")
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
        _require(len(ids), MIN_SAMPLES, self.basis)
        old, new = self.normalised(ids)[:, shared[0]], shared[1]
        complete = np.all(np.isfinite(old), axis=0)
        sound = sound_pairs(old[:, complete], new[:, complete], ids)
        return self._to_scores(raw[sound], np.array([self.scores[name] for name in ids])[sound])


class Labels(Reference):
    basis = "labels"

    def __init__(self, parent: Signature, labels: Mapping[str, str]) -> None:
        super().__init__(parent)
        self.labels, self.ids = labels, labels.keys()

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        _require(len(ids), MIN_SAMPLES, "labelled samples")
        labels, classes = [self.labels[name] for name in ids], self.parent.pipeline.model.classes
        positions = class_positions(labels, classes)
        if min(positions) >= 0:
            return self._to_classes(raw, Target("", np.array(positions, float), classes))
        unknown = sorted({label for label, at in zip(labels, positions, strict=True) if at < 0})
        # A few whole numbers are another coding of classes, not a score.
        coded = bool(classes) and len(set(labels)) <= len(classes)
        if raw.shape[1] > 1 or coded or not all(map(is_number, labels)):
            wanted = f"one of {some(classes)}" if classes else "a gold-standard score"
            raise InputError(
                "unknown_class", f"the labels hold {some(unknown)}; each must be {wanted}"
            )
        return self._to_scores(raw, np.array(labels, float)[:, None])

    def _to_classes(self, raw: Floats, truth: Target) -> Fit:
        if rare := [name for name, size in truth.class_sizes.items() if size < MIN_CLASS_SIZE]:
            raise InputError(
                "missing_class",
                f"the labels need {MIN_CLASS_SIZE} samples of every class, unlike {some(rare)}; "
                "add some",
            )
        # The parent's class shares set its cut-off, so they set the child's too.
        sizes = (self.parent.manifest["training"] or {}).get("class_sizes", {})
        priors = np.array([max(sizes.get(name, 1), 1) for name in truth.classes], float)
        line = offsets.to_classes(raw, truth.values.astype(np.intp), priors / priors.sum())
        assert line.held_out is not None
        figures = metrics(line.held_out, truth)
        if figures.get("auc", 1) < 0.6 or figures.get("balanced_accuracy", 1) < 1.2 / len(priors):
            raise InputError(
                "scores_disagree",
                "on the new platform the scores do not tell the classes apart, and no offset can "
                "mend that; check the labels and the scale",
            )
        return Fit(line, len(raw), figures)


class CaseMix(Reference):
    basis = "case mix"

    def __init__(self, parent: Signature, data: Samples | list[Path]) -> None:
        super().__init__(parent)
        if parent.pipeline.fingerprint is None:
            raise UsageError(
                "no_reference", "the parent knows nothing of its cohort; use --bridge or --labels"
            )
        self.means = np.array(parent.pipeline.fingerprint.score_means)
        self.ids = sample_ids(data, parent.pipeline.features)

    def fit(self, ids: Sequence[str], raw: Floats, shared: tuple[Indices, Floats]) -> Fit:
        _require(len(ids), MIN_CASE_MIX, "samples to stand for a case mix")
        return Fit(offsets.to_mean(raw, self.means), len(raw), {})


def _require(count: int, needed: int, what: str) -> None:
    if count < needed:
        raise InputError("too_few_samples", f"calibration needs {needed} {what}, and has {count}")
