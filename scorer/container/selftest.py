"""Synthetic cases that travel in the file, and show that a scorer reproduces its author's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scorer.container.findings import Findings
from scorer.core.arrays import Floats
from scorer.core.decision import Decision
from scorer.core.errors import ERROR, OK
from scorer.core.models import Model
from scorer.core.pipeline import SELF_TESTED, Pipeline
from scorer.core.samples import Samples
from scorer.core.store import ArrayStore, Json, require

TOLERANCE = 1e-8  # the spec's: far above rounding, and far below what could change a call
# A prime whose square a double holds exactly, so that any language draws the same noise.
_PRIME = 67108859


def noise(count: int, seed: int) -> Floats:
    """Scattered numbers between -1 and 1."""
    state = (np.arange(1, count + 1, dtype=np.int64) * 48271 + seed) % _PRIME
    for _ in range(3):
        state = (state * state + seed) % _PRIME
    return 2 * state / _PRIME - 1


@dataclass(frozen=True)
class SelfTest:
    """A coarse mean profile, `base + spacing * levels` on a log scale, and cases made from it."""

    levels: NDArray[np.uint8]
    base: float
    spacing: float
    cases: tuple[Json, ...]
    # The authors' worked examples: the model's `values`, and the results that they printed.
    examples: tuple[Json, ...] = ()

    @classmethod
    def read(cls, entry: Json, store: ArrayStore, pipeline: Pipeline) -> Self:
        inputs, covariates = len(pipeline.input), len(pipeline.model.covariates)
        for case in entry["cases"]:
            require(all(at < inputs for at in case["missing"]), "self-tests omit known inputs")
            require(len(case["covariates"]) == covariates, "self-tests give every covariate")
        levels = store.take(entry["levels"], "uint8", inputs)
        model, examples = pipeline.model, []
        for one in entry["examples"]:
            examples.append(one | {"values": store.floats(one["values"], len(model.positions))})
            shape = len(model.score_names), 1 + len(pipeline.decision.further)
            require((len(one["ranges"]), len(one["calls"])) == shape, "examples fit the model")
        return cls(levels, entry["base"], entry["spacing"], tuple(entry["cases"]), tuple(examples))

    def outcome(self, case: Json, pipeline: Pipeline) -> Json:
        """What this scorer makes of a case, in the form of its `expected`."""
        with np.errstate(all="ignore"):
            values = self.base + case["contrast"] * self.spacing * self.levels.astype(float)
            values += case["noise"] * noise(len(values), int(case["seed"]))
            if not pipeline.input.scale.additive:
                values = np.exp2(values)
        values[np.array(case["missing"], dtype=np.intp)] = np.nan
        sample = Samples(["self-test"], pipeline.input.features, values[None, :])
        names = [covariate.name for covariate in pipeline.model.covariates]
        covariates = [dict(zip(names, case["covariates"], strict=True))]
        trace = pipeline.run(
            sample, sample.values, platform_asserted=True, covariates=covariates, checks=SELF_TESTED
        )
        reason, scores = trace.reasons.get(0), trace.scores[0]
        status = reason.status if reason else OK
        return {
            "status": status,
            "call": trace.calls[0],
            "reason": reason and reason.code,
            "scores": scores.tolist() if status != ERROR and np.isfinite(scores).all() else [],
            "probabilities": trace.probabilities[0].tolist() if status == OK else [],
        }

    def run(self, pipeline: Pipeline, most: int | None = None) -> None:
        findings = Findings()
        for number, case in enumerate(self.cases[:most]):
            for key, got in self.outcome(case, pipeline).items():
                expected = case["expected"][key]
                if isinstance(got, list) and len(got) == len(expected):
                    same = np.allclose(got, expected, rtol=TOLERANCE, atol=TOLERANCE)
                else:
                    same = got == expected
                if not same:
                    cause = f"the file expects {key} {expected}, but this scorer gives {got}"
                    where = f"/manifest/self_test/cases/{number}"
                    findings.add("self_test_failed", where, f"{cause}; do not use the two together")
                    break
        for number, example in enumerate(self.examples):
            for fault in misses(example, pipeline.model, pipeline.decision):
                findings.add("self_test_failed", f"/manifest/self_test/examples/{number}", fault)
        findings.settle()


def misses(example: Json, model: Model, decision: Decision) -> Iterator[str]:
    """How the results of a worked example differ from its authors'."""
    outputs = np.zeros((1, model.positions.max() + 1))
    outputs[0, model.positions] = example["values"]
    scores = model.scores(outputs)
    for name, score, ends in zip(model.score_names, scores[0], example["ranges"], strict=True):
        if ends and not ends[0] <= score <= ends[1]:
            yield f"the {name} is {score:.12g}, and should be {ends[0]:.8g} to {ends[1]:.8g}"
    for one, call in zip((decision, *decision.further), example["calls"], strict=True):
        if call not in (None, own := one.decide(scores)[0]):
            yield f"the call is {own}, and should be {call}"
