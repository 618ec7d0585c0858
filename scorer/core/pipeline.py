"""Everything between a block of samples and their calls. To audit the scorer, start at `run`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.core.arrays import Floats, Indices, Mask, rows_with
from scorer.core.covariates import CovariateValues, joint_effect
from scorer.core.decision import Decision, Uncertainty
from scorer.core.errors import NO_CALL, OK, InputError, Message, Reason
from scorer.core.fingerprint import Fingerprint, ProfileFigures
from scorer.core.imputation import Imputation
from scorer.core.input_checks import INPUT_CHECKS, no_score, outside_limit, unusable_covariate
from scorer.core.inputs import FeatureMatch, Input, TableInput
from scorer.core.limits import InputLimits
from scorer.core.mistake_checks import MISTAKE_CHECKS
from scorer.core.models import Model
from scorer.core.profile_checks import PROFILE_CHECKS, borderline, not_detected
from scorer.core.samples import Samples
from scorer.core.scale_mistakes import Mistake, mistakes
from scorer.core.scales import Scale
from scorer.core.steps.base import Step, apply_steps, carried, required_inputs
from scorer.core.trace import Failures, Trace
from scorer.core.wells import Wells

# In the order of the spec. A self-test is no real sample, so it is spared some of them.
_SCORED = (*INPUT_CHECKS, unusable_covariate, no_score)
SELF_TESTED = (*_SCORED, *PROFILE_CHECKS)
CHECKS = (*_SCORED, outside_limit, *PROFILE_CHECKS, *MISTAKE_CHECKS, not_detected, borderline)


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
        wells: Wells | None = None,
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
            probabilities, calls = self.model.probabilities(scores), self.decision.decide(scores)
            given = self.input, self.limits, self.required, samples, inputs, self, imputed
            made = outputs, covariates, scores, probabilities, self._compare(outputs, imputed)
            trace = Trace(*given, *made, platform_asserted, calls, wells=wells)
            for row in trace.check(checks):
                trace.calls[row], trace.probabilities[row] = None, np.nan
        self._note(trace)
        return trace

    def require_scale(self, samples: Samples, stated: Scale | None) -> None:
        if samples.scale not in (None, stated, self.input.scale):
            detail = "the file holds {held}, not a {own}; give that, or {scale} if the two convert"
            raise InputError("wrong_input", Message(detail, held=samples.scale, own=self.input))

    def line_up(self, samples: Samples, match: FeatureMatch) -> tuple[Floats, Wells | None]:
        """Samples x inputs, on their scale; and if the data is Ct, what became of its wells."""
        input_ = self.input
        scale = samples.scale or match.scale or input_.scale
        if not scale.cycles or not isinstance(input_, TableInput):
            return input_.select(scale.convert(samples.values, input_.scale), match), None
        wells = input_.select_wells(samples, match, self.limits)
        # A bound would only distort the profile, unless the score rests on it.
        cycles = np.where(wells.slack >= 0, np.nan, wells.cycles)
        cycles[:, self.required] = wells.cycles[:, self.required]
        return scale.convert(cycles, input_.scale), wells

    @cached_property
    def required(self) -> Indices:
        """The inputs that the scores cannot do without. The others serve the checks or a depth."""
        return required_inputs(self.steps, len(self.input), np.sort(self.model.positions))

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

    def _note(self, trace: Trace) -> None:
        """A result that rests on values that were not measured says so."""
        for row, inputs in trace.imputed.items():
            detail = f"no value for {len(inputs)} of the needed features: {self.input.name(inputs)}"
            note = Reason("filled", detail, OK)
            reason = trace.reasons.setdefault(row, note)
            if reason.status == NO_CALL:
                both = Message("{detail}; {note}", detail=reason.detail, note=note)
                trace.reasons[row] = reason._replace(detail=both)
        if trace.wells is not None:
            for row in rows_with(late := trace.wells.slack[:, self.required] >= 0):
                names = self.input.name(self.required[late[row]])
                detail = f"{names}: late or not detected, which cannot change the call"
                trace.reasons.setdefault(row, Reason("censored", detail, OK))
