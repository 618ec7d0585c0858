"""Everything between lined-up raw values and a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scorer.arrays import Floats, Indices
from scorer.checks import Checks, negative_counts
from scorer.container.manifest import Json
from scorer.container.store import ArrayStore
from scorer.errors import some
from scorer.inputs import Input, read_input
from scorer.model import Decision, Model
from scorer.results import NO_CALL, OK, Result
from scorer.samples import Lane, Reason
from scorer.steps import Step, apply_steps, step_class, trace_needs

# Samples go through in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 2**18


@dataclass(frozen=True)
class Pipeline:
    input: Input
    steps: tuple[Step, ...]
    features: tuple[str, ...]  # the IDs of the last step's outputs
    checks: Checks
    model: Model
    decision: Decision

    @classmethod
    def read(cls, manifest: Json, store: ArrayStore) -> Self:
        source = read_input(manifest["input"], store)
        size = len(source)
        steps = []
        for entry in manifest["steps"]:
            steps.append(step_class(entry["kind"], entry["version"]).read(entry, store, size))
            size = steps[-1].outputs(size)
        return cls(
            source,
            tuple(steps),
            store.ids(manifest["features"], size),
            Checks.read(manifest["checks"]),
            Model.read(manifest["model"], store, size),
            Decision.read(manifest["decision"], len(manifest["model"]["offsets"])),
        )

    @cached_property
    def required(self) -> Indices:
        """The inputs that the scores depend on. The others only serve the checks."""
        return trace_needs(self.steps, len(self.input), self.model.positions)[0]

    @property
    def model_features(self) -> tuple[str, ...]:
        return tuple(self.features[position] for position in self.model.positions)

    def run(
        self, values: Floats, names: Sequence[str], digest: str, lanes: Sequence[Lane] = ()
    ) -> list[Result]:
        """The results of samples x input features."""
        size = max(1, BLOCK_VALUES // len(self.input))
        results = []
        for start in range(0, len(names), size):
            block = slice(start, start + size)
            results += self._run_block(values[block], names[block], digest, lanes[block])
        return results

    def _run_block(
        self, values: Floats, names: Sequence[str], digest: str, lanes: Sequence[Lane]
    ) -> list[Result]:
        errors = negative_counts(values, self.input)
        doubts = self.checks.doubts(values, self.input, self.required, lanes)
        normalised = apply_steps(self.steps, values)
        scores = self.model.scores(normalised)
        scored = np.all(np.isfinite(scores), axis=1)
        scores[~scored] = 0
        calls = self.decision.decide(scores)
        probabilities = self.model.probabilities(scores).tolist()
        classes = self.model.probability_classes

        results = []
        for row, name in enumerate(names):
            own = tuple(scores[row].tolist()) if scored[row] else ()
            if row in errors:
                results.append(Result.failed(name, digest, errors[row]))
            elif row in doubts or not own:
                reason = doubts.get(row) or self._why_no_score(values[row])
                results.append(Result(name, NO_CALL, digest, scores=own, reason=str(reason)))
            else:
                chances = dict(zip(classes, probabilities[row], strict=True))
                results.append(Result(name, OK, digest, calls[row], own, chances))
        return results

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
