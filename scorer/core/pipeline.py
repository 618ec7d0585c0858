"""Everything between a block of samples and their results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scorer.container.findings import Findings
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.core import scales
from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.covariates import Clinical, contribution
from scorer.core.errors import InputError, some
from scorer.core.fingerprint import Fingerprint
from scorer.core.imputation import Gaps
from scorer.core.input_checks import Checks, negative_counts
from scorer.core.inputs import Input, read_input
from scorer.core.models import Decision, Model
from scorer.core.profile_checks import Scrutiny
from scorer.core.samples import Reason, Samples
from scorer.core.steps import Step, apply_steps, carried, step_class, trace_needs
from scorer.results import ERROR, NO_CALL, OK, Result


@dataclass(frozen=True)
class Pipeline:
    input: Input
    gaps: Gaps | None
    steps: tuple[Step, ...]
    features: tuple[str, ...]  # the IDs of the last step's outputs
    checks: Checks
    fingerprint: Fingerprint | None
    model: Model
    decision: Decision

    @classmethod
    def read(cls, manifest: Json, store: ArrayStore, findings: Findings) -> Self:
        """Each part is checked on its own as far as it can be, and then `findings` is settled."""
        gaps = fingerprint = None
        scores, steps = len(manifest["model"]["offsets"]), []
        with findings.at("/manifest/checks"):
            checks = Checks.read(manifest["checks"])
        with findings.at("/manifest/decision"):
            decision = Decision.read(manifest["decision"], scores)
        with findings.at("/manifest/features"):
            features = store.ids(manifest["features"])
            with findings.at("/manifest/model"):
                model = Model.read(manifest["model"], store, len(features))
            with findings.at("/manifest/fingerprint"):
                if entry := manifest["fingerprint"]:
                    fingerprint = Fingerprint.read(entry, store, len(features), scores)
        with findings.at("/manifest/input"):
            source = read_input(manifest["input"], store)
            with findings.at("/manifest/gaps"):
                gaps = manifest["gaps"] and Gaps.read(manifest["gaps"], store, len(source))
            size = len(source)
            for at, entry in enumerate(manifest["steps"]):
                with findings.at(f"/manifest/steps/{at}"):
                    steps.append(
                        step_class(entry["kind"], entry["version"]).read(entry, store, size)
                    )
                if len(steps) <= at:
                    break  # what the later steps take is now unknown
                size = steps[-1].outputs(size)
        findings.settle()
        with findings.at("/manifest/features"):
            require(len(features) == size, f"each of the steps' {size} outputs has one ID")
        findings.settle()
        return cls(source, gaps, tuple(steps), features, checks, fingerprint, model, decision)

    @cached_property
    def required(self) -> Indices:
        """The inputs that the scores depend on. The others only serve the checks."""
        return trace_needs(self.steps, len(self.input), self.model.positions)[0]

    @cached_property
    def scrutiny(self) -> Scrutiny:
        return Scrutiny(self.features, self.fingerprint, self.model, self.decision)

    @cached_property
    def model_features(self) -> tuple[str, ...]:
        return tuple(self.features[position] for position in self.model.positions)

    def line_up(self, samples: Samples, scale: str | None) -> Floats:
        """Samples x inputs, on their scale. `scale` is what the user says that the data is on."""
        source = self.input
        if samples.scale and samples.scale not in (scale, source.scale) and samples.chip is None:
            raise InputError(
                "wrong_input",
                f"the file holds {samples.scale}, but the signature takes a {source}; "
                "give that, or --scale if the two convert",
            )
        if scale and samples.scale in (None, scale):
            samples = replace(samples, values=scales.convert(samples.values, scale, source.scale))
        return source.select(samples, self.required)

    def normalize(self, samples: Samples, scale: str | None) -> Samples:
        """The model's features after the steps. No check runs."""
        values = self.line_up(samples, scale)
        for at, (code, detail) in {**negative_counts(values, self.input), **samples.faults}.items():
            raise InputError(code, f"sample {samples.names[at]}: {detail}")
        outputs = apply_steps(self.steps, values)[:, self.model.positions]
        outputs[np.isinf(outputs)] = np.nan
        return Samples(samples.names, self.model_features, outputs)

    def run(
        self,
        values: Floats,
        samples: Samples,
        *,
        vouched: bool,
        clinical: Sequence[Clinical] = (),
        digests: tuple[str, Sequence[str | None]] = ("", ()),
    ) -> tuple[list[Result], Floats]:
        """The results of `samples`, given their lined-up `values`, and the outputs of the steps.

        `vouched` is whether the user asserts the platform. Without `clinical`, covariates add
        nothing, as for an average patient. `digests` are the signature's and each sample's.
        """
        errors = negative_counts(values, self.input)
        for row, (code, detail) in samples.faults.items():
            errors[row] = Reason(code, f"{samples.file}: {detail}")
        # Bad values become NaN or infinity, which the checks then name.
        with np.errstate(all="ignore"):
            values, filled = self._filled(values)
            doubts = self.checks.doubts(values, self.input, self.required, samples.lanes)
            outputs = apply_steps(self.steps, values)
            scores = self.model.scores(outputs)
            for row, facts in enumerate(clinical if self.model.covariates else ()):
                if isinstance(added := contribution(self.model.covariates, facts), Reason):
                    doubts.setdefault(row, added)
                scores[row] += np.nan if isinstance(added, Reason) else added
            guessed = {row: self._guessed(absent) for row, absent in filled.items()}
            late_doubts = self.scrutiny.doubts(outputs, scores, guessed, vouched=vouched)
            probabilities = self.model.probabilities(scores).tolist()

        results, calls, (digest, inputs) = [], self.decision.decide(scores), digests
        for row, (name, own) in enumerate(zip(samples.names, scores.tolist(), strict=True)):
            source = (inputs[row] if inputs else None, clinical[row] if clinical else None)
            doubt, note = doubts.get(row), self._note(filled[row]) if row in filled else None
            if row in errors:
                results.append(Result(name, ERROR, digest, None, (), {}, str(errors[row]), *source))
                continue
            if not all(map(math.isfinite, own)):
                own, doubt = (), doubt or self._why_no_score(values[row])
            if doubt := doubt or late_doubts.get(row):
                reason = f"{doubt}; {note}" if note else str(doubt)
                results.append(Result(name, NO_CALL, digest, None, tuple(own), {}, reason, *source))
            else:
                call, chances = calls[row], dict(zip(self.model.chances, probabilities[row]))  # noqa: B905
                results.append(Result(name, OK, digest, call, tuple(own), chances, note, *source))
        return results, outputs

    def _filled(self, values: Floats) -> tuple[Floats, dict[int, Indices]]:
        """The values with the gaps that are allowed filled, and those gaps by sample."""
        filled: dict[int, Indices] = {}
        if self.gaps is not None:
            values = values.copy()
            for row, sample in enumerate(values):
                absent = self.required[np.isnan(sample[self.required])]
                if 0 < len(absent) <= self.gaps.max_missing:
                    logged = self.input.scale in scales.LOG2_PER_UNIT
                    sample[absent] = self.gaps.guesses(sample, logged=logged)[absent]
                    if not np.isnan(sample[absent]).any():
                        filled[row] = absent
        return values, filled

    def _guessed(self, filled: Indices) -> Mask:
        """The outputs that come straight from filled inputs."""
        guessed = np.zeros(len(self.input), bool)
        guessed[filled] = True
        return carried(self.steps, guessed)

    def _note(self, filled: Indices) -> str:
        names = self.input.name(filled)
        return f"filled: no value for {len(filled)} of the needed features: {names}"

    def _why_no_score(self, sample: Floats) -> Reason:
        normalised = sample
        for step in self.steps:
            (normalised,) = apply_steps([step], normalised[None, :])
            if step.failure and np.isnan(normalised).all():
                return step.failure
        lost = [self.features[at] for at in self.model.positions if not np.isfinite(normalised[at])]
        return Reason(
            "impossible_value",
            f"the steps give no finite value for {some(lost) or 'the score'}, as when 0 is logged "
            "with no pseudocount; check the data's scale",
        )
