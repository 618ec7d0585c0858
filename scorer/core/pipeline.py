"""Everything between a block of samples and their calls. To audit the scorer, start at `run`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask
from scorer.core.covariates import CovariateValues, joint_effect
from scorer.core.decision import Decision
from scorer.core.errors import ERROR, OK, InputError, Message, Reason
from scorer.core.fingerprint import Fingerprint, ProfileFigures
from scorer.core.imputation import Imputation
from scorer.core.input_checks import INPUT_CHECKS, no_score, unusable_covariate
from scorer.core.inputs import FeatureMatch, Input
from scorer.core.limits import InputLimits
from scorer.core.mistake_checks import MISTAKE_CHECKS
from scorer.core.models import Model
from scorer.core.profile_checks import PROFILE_CHECKS, borderline
from scorer.core.samples import Samples
from scorer.core.scale_mistakes import Mistake, mistakes
from scorer.core.scales import Scale
from scorer.core.steps import Step, apply_steps, carried, required_inputs
from scorer.core.trace import Failures, Trace
from scorer.core.uncertainty import Uncertainty

# In the order of the spec. A self-test is no real sample, so it is not searched for mistakes.
SELF_TESTED = (*INPUT_CHECKS, unusable_covariate, no_score, *PROFILE_CHECKS)
CHECKS = (*SELF_TESTED, *MISTAKE_CHECKS, borderline)


@dataclass(frozen=True)
class Pipeline:
    input: Input
    imputation: Imputation | None
    steps: tuple[Step, ...]
    features: tuple[str, ...]  # the IDs of the last step's outputs
    limits: InputLimits
    fingerprint: Fingerprint | None
    model: Model
    decision: Decision
    uncertainty: Uncertainty | None = None

    def run(
        self,
        samples: Samples,
        inputs: Floats,
        *,
        platform_asserted: bool,
        covariates: Sequence[CovariateValues] = (),
        checks: Sequence[Callable[[Trace], Failures]] = CHECKS,
    ) -> Trace:
        """Call `samples` from their lined-up `inputs`. Without `covariates`, those add nothing."""
        # Bad values become NaN or infinity, which the checks then name.
        with np.errstate(all="ignore"):
            inputs, imputed = self._impute(inputs)
            outputs = apply_steps(self.steps, inputs)
            scores = self._score(outputs, covariates)
            trace = Trace(
                input=self.input,
                limits=self.limits,
                required=self.required,
                samples=samples,
                inputs=inputs,
                reasons={},
                pipeline=self,
                imputed=imputed,
                outputs=outputs,
                covariates=covariates,
                scores=scores,
                probabilities=self.model.probabilities(scores),
                profile=self._compare(outputs, imputed),
                platform_asserted=platform_asserted,
                calls=self.decision.decide(scores),
            )
            for row in trace.check(checks):
                trace.calls[row], trace.probabilities[row] = None, np.nan
        self._note_imputed(trace)
        return trace

    def line_up(self, samples: Samples, match: FeatureMatch, scale: Scale | None) -> Floats:
        """Samples x inputs, on their scale. `scale` is what the user says that the data is on."""
        values = samples.values
        if samples.scale not in (None, scale, self.input.scale):
            detail = Message(
                "the file holds {held}, but the signature takes a {input}; give that, or {scale} "
                "if the two convert",
                held=samples.scale,
                input=self.input,
            )
            raise InputError("wrong_input", detail)
        if scale and samples.scale in (None, scale):
            values = scale.convert(values, self.input.scale)
        return self.input.select(values, match)

    @cached_property
    def required(self) -> Indices:
        """The inputs that the scores cannot do without. The others serve the checks or a depth."""
        return required_inputs(self.steps, len(self.input), self.model.positions)

    @cached_property
    def tolerances(self) -> Floats:
        """The fingerprint's, but infinite for a feature that cannot move a score."""
        if self.fingerprint is None:
            return np.zeros(0)
        effective = np.isin(self.fingerprint.positions, self.model.effective)
        return np.where(effective, self.fingerprint.tolerances, np.inf)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return mistakes(self.input.scale)

    @cached_property
    def never_zero(self) -> Mask:
        """Of the fingerprint's features, those that can move a score and for which 0 is a gap."""
        if self.fingerprint is None:
            return np.zeros(0, bool)
        return self.fingerprint.zero_is_gap & np.isfinite(self.tolerances)

    def outputs_of(self, inputs: Indices) -> Mask:
        """The outputs that come straight from these inputs."""
        marked = np.zeros(len(self.input), bool)
        marked[inputs] = True
        return carried(self.steps, marked)

    def _impute(self, inputs: Floats) -> tuple[Floats, dict[int, Indices]]:
        if self.imputation is None:
            return inputs, {}
        return self.imputation.apply(inputs, self.input.scale, self.required)

    def _score(self, outputs: Floats, covariates: Sequence[CovariateValues]) -> Floats:
        scores = self.model.scores(outputs)
        for row, values in enumerate(covariates):
            effect = joint_effect(self.model.covariates, values)
            scores[row] += np.nan if isinstance(effect, Reason) else effect
        return scores

    def _compare(self, outputs: Floats, imputed: Mapping[int, Indices]) -> ProfileFigures | None:
        if self.fingerprint is None:
            return None
        values = outputs.take(self.fingerprint.positions, axis=1)
        # An imputed value is typical by construction, so it shows nothing of the platform.
        for row, inputs in imputed.items():
            values[row, self.outputs_of(inputs)[self.fingerprint.positions]] = np.nan
        return self.fingerprint.compare(values)

    def _note_imputed(self, trace: Trace) -> None:
        for row, inputs in trace.imputed.items():
            detail = f"no value for {len(inputs)} of the needed features: {self.input.name(inputs)}"
            note = Reason("filled", detail, OK)
            reason = trace.reasons.setdefault(row, note)
            if reason.status not in (OK, ERROR):
                both = Message("{detail}; {note}", detail=reason.detail, note=note)
                trace.reasons[row] = reason._replace(detail=both)
