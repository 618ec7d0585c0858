"""Makes a signature's self-test cases from a coarse mean profile."""

from dataclasses import replace

import numpy as np

from scorer.parts import NO_CALL, OK, Covariate, Decision, Floats, Json, Pipeline, SelfTest
from sigfmt.preprocessing.freezing import Frozen

SEEDS_TRIED = 16
NOISE_FACTORS = (1, 0.6, 0.35, 1.5)
# A case this near a cut-off could get another call from another scorer's rounding.
CUTOFF_MARGIN = 1e-4


def make_self_test(frozen: Frozen) -> SelfTest:
    pipeline, (profile, spread) = frozen.pipeline, _log_profile(frozen)
    base, spacing = float(profile.min()), float(np.ptp(profile)) / 255
    levels = np.rint((profile - base) / (spacing or 1)).astype(np.uint8)
    # Uniform noise between -h and h has the standard deviation h / sqrt(3).
    return _with_cases(SelfTest(levels, base, spacing, ()), pipeline, spread * 3**0.5)


def renewed(test: SelfTest, pipeline: Pipeline, former: Decision) -> SelfTest:
    """For other cut-offs or limits. Worked examples keep their scores, but not their calls."""
    test = _with_cases(test, pipeline, max(case["noise"] for case in test.cases))
    if pipeline.decision == former:
        return test
    calls = [None] * (1 + len(pipeline.decision.further))
    return replace(test, examples=tuple(one | {"calls": calls} for one in test.examples))


def _with_cases(test: SelfTest, pipeline: Pipeline, noise: float) -> SelfTest:
    def case(seed: int, noise: float, contrast: float = 1, missing: tuple[int, ...] = ()) -> Json:
        recipe: Json = {
            "seed": seed,
            "contrast": contrast,
            "noise": noise,
            "missing": list(missing),
        }
        recipe["covariates"] = [_value(one, seed) for one in pipeline.model.covariates]
        return recipe | {"expected": test.outcome(recipe, pipeline)}

    by_call: dict[str, Json] = {}
    for seed in range(1, SEEDS_TRIED + 1):
        # The fingerprint lets only some amounts of noise pass.
        drawn = case(
            seed, noise * NOISE_FACTORS[0 if by_call.keys() - {NO_CALL} else (seed - 1) % 4]
        )
        if _clear_of_cutoffs(drawn, pipeline):
            expected = drawn["expected"]
            by_call.setdefault(expected["call"] or expected["status"], drawn)
            noise = drawn["noise"] if expected["status"] == OK else noise
        if by_call.keys() >= set(pipeline.decision.calls or [OK]):
            break
    # With no noise many values are equal, which tests the rules for ties.
    special = [case(0, 0), case(0, 0, contrast=0), case(1, noise, 1, (int(pipeline.required[0]),))]
    cases = [*by_call.values(), *(one for one in special if _clear_of_cutoffs(one, pipeline))]
    return replace(test, cases=tuple(cases))


def _value(covariate: Covariate, seed: int) -> str:
    """Within its limits, and off its centre, so that its effect is tested."""
    if covariate.levels:
        return covariate.levels[seed % len(covariate.levels)]
    middle = float(np.clip(covariate.centre, *covariate.limits))
    return f"{middle + min((covariate.limits[1] - middle) / 8, 1):.12g}"


def _log_profile(frozen: Frozen) -> tuple[Floats, float]:
    """Each input's mean on a log scale, and the typical deviation from it."""
    raw = frozen.inputs
    few, floor = raw.subset(range(min(len(raw), 5))), None
    if not frozen.pipeline.input.scale.additive:
        floor = np.median(list(few.each(lambda row: np.quantile(np.abs(row[row != 0]), 0.01)))) / 2

    def logged(sample: Floats) -> Floats:
        return sample if floor is None else np.log2(np.maximum(sample, floor))

    profile = sum(raw.each(logged), np.zeros(raw.width)) / len(raw)
    return profile, float(np.mean(list(few.each(lambda row: np.std(logged(row) - profile)))))


def _clear_of_cutoffs(case: Json, pipeline: Pipeline) -> bool:
    scores = np.array(case["expected"]["scores"])
    margins = CUTOFF_MARGIN * np.eye(len(scores))
    return case["expected"]["status"] != OK or pipeline.decision.holds(scores, margins)
