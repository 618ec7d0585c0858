"""Everything between lined-up raw values and a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scorer.arrays import Floats, Indices, Mask
from scorer.checks import Checks, negative_counts
from scorer.container.findings import Findings
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore, require
from scorer.covariates import Clinical, contribution
from scorer.errors import some
from scorer.fingerprint import Fingerprint
from scorer.gaps import Gaps
from scorer.inputs import Input, read_input
from scorer.model import Decision, Model
from scorer.results import NO_CALL, OK, Result
from scorer.samples import Lane, Reason
from scorer.scales import LOG2_PER_UNIT
from scorer.scrutiny import Scrutiny
from scorer.steps import Step, apply_steps, carried, step_class, trace_needs

# Samples go through in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 2**18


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

    @property
    def model_features(self) -> tuple[str, ...]:
        return tuple(self.features[position] for position in self.model.positions)

    def run(
        self,
        values: Floats,
        names: Sequence[str],
        digest: str,
        lanes: Sequence[Lane] = (),
        *,
        vouched: bool = False,
        clinical: Sequence[Clinical] = (),
    ) -> list[Result]:
        """The results of samples x inputs. `vouched` is whether the user asserts the platform.

        Without `clinical`, covariates add nothing, as for an average patient.
        """
        size = max(1, BLOCK_VALUES // len(self.input), 16 * values.flags.f_contiguous)
        results = []
        for start in range(0, len(names), size):
            block = slice(start, start + size)
            results += self._run_block(
                values[block], names[block], digest, lanes[block], vouched, clinical[block]
            )
        return results

    def _run_block(
        self,
        values: Floats,
        names: Sequence[str],
        digest: str,
        lanes: Sequence[Lane],
        vouched: bool,
        clinical: Sequence[Clinical],
    ) -> list[Result]:
        values = np.ascontiguousarray(values)
        errors = negative_counts(values, self.input)
        values, filled = self._filled(values)
        doubts = self.checks.doubts(values, self.input, self.required, lanes)
        normalised = apply_steps(self.steps, values)
        scores = self.model.scores(normalised)
        for row, facts in enumerate(clinical if self.model.covariates else ()):
            if isinstance(added := contribution(self.model.covariates, facts), Reason):
                doubts.setdefault(row, added)
            scores[row] += np.nan if isinstance(added, Reason) else added
        scored = np.all(np.isfinite(scores), axis=1)
        scores[~scored] = 0
        calls = self.decision.decide(scores)
        outcomes, probabilities = self.model.chances, self.model.probabilities(scores).tolist()

        results = []
        for row, name in enumerate(names):
            if row in errors:
                results.append(Result.failed(name, digest, errors[row]))
                continue
            guessed, note = self._guessed(filled[row]) if row in filled else (None, "")
            doubt = doubts.get(row) or (
                self.scrutiny.doubt(normalised[row], scores[row], guessed, vouched=vouched)
                if scored[row]
                else self._why_no_score(values[row])
            )
            own = tuple(scores[row].tolist()) if scored[row] else ()
            if doubt:
                reason = f"{doubt}; {note}" if note else str(doubt)
                results.append(Result(name, NO_CALL, digest, scores=own, reason=reason))
            else:
                chances = dict(zip(outcomes, probabilities[row], strict=True))
                results.append(Result(name, OK, digest, calls[row], own, chances, note or None))
        return results

    def _filled(self, values: Floats) -> tuple[Floats, dict[int, Indices]]:
        """The values with the gaps that are allowed filled, and those gaps by sample."""
        filled: dict[int, Indices] = {}
        if self.gaps is not None:
            values = values.copy()
            for row, sample in enumerate(values):
                absent = self.required[np.isnan(sample[self.required])]
                if 0 < len(absent) <= self.gaps.max_missing:
                    logged = self.input.scale in LOG2_PER_UNIT
                    sample[absent] = self.gaps.guesses(sample, logged=logged)[absent]
                    if not np.isnan(sample[absent]).any():
                        filled[row] = absent
        return values, filled

    def _guessed(self, filled: Indices) -> tuple[Mask, str]:
        """The outputs that come straight from filled inputs, and a note for the result."""
        guessed = np.zeros(len(self.input), bool)
        guessed[filled] = True
        note = (
            f"filled: no value for {len(filled)} of the needed features: {self.input.name(filled)}"
        )
        return carried(self.steps, guessed), note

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
