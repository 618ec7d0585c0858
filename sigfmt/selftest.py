"""Makes a signature's self-test cases from a coarse mean profile."""

from dataclasses import replace

import numpy as np

from scorer.arrays import Floats
from scorer.container.manifest import Json
from scorer.pipeline import Pipeline
from scorer.scales import LOG2_PER_UNIT
from scorer.selftest import SelfTest

SEEDS_TRIED = 16
# A case this near a cut-off could get another call from another scorer's rounding.
CUTOFF_MARGIN = 1e-4


def make_self_test(pipeline: Pipeline, values: Floats) -> SelfTest:
    """`values` is the training samples x the pipeline's inputs."""
    profile, spread = _log_profile(values, pipeline.input.scale)
    base, spacing = float(profile.min()), float(np.ptp(profile)) / 255
    levels = np.rint((profile - base) / (spacing or 1)).astype(np.uint8)
    test = SelfTest(levels, base, spacing, ())

    def case(seed: int, noise: float, contrast: float = 1, missing: tuple[int, ...] = ()) -> Json:
        recipe = {"seed": seed, "contrast": contrast, "noise": noise, "missing": list(missing)}
        return recipe | {"expected": test.outcome(recipe, pipeline)}

    # Uniform noise between -h and h has the standard deviation h / sqrt(3).
    noise = spread * 3**0.5
    by_call: dict[str | None, Json] = {}
    for seed in range(1, SEEDS_TRIED + 1):
        drawn = case(seed, noise)
        if _clear_of_cutoffs(drawn, pipeline):
            by_call.setdefault(drawn["expected"]["call"], drawn)
        if by_call and by_call.keys() >= set(pipeline.decision.calls):
            break
    # With no noise many values are equal, which tests the rules for ties.
    special = [case(0, 0), case(0, 0, contrast=0), case(1, noise, 1, (int(pipeline.required[0]),))]
    cases = [*by_call.values(), *(one for one in special if _clear_of_cutoffs(one, pipeline))]
    return replace(test, cases=tuple(cases))


def _log_profile(values: Floats, scale: str) -> tuple[Floats, float]:
    """Each input's mean on a log scale, and the typical deviation from it."""
    floor = None
    if scale not in LOG2_PER_UNIT:
        floor = np.median([np.quantile(row[row > 0], 0.01) for row in values[:20]]) / 2

    def logged(sample: Floats) -> Floats:
        return sample if floor is None else np.log2(np.maximum(sample, floor))

    profile = sum(map(logged, values), np.zeros(values.shape[1])) / len(values)
    return profile, float(np.median([np.std(logged(row) - profile) for row in values[:20]]))


def _clear_of_cutoffs(case: Json, pipeline: Pipeline) -> bool:
    gaps = np.subtract.outer(case["expected"]["scores"], pipeline.decision.cutoffs)
    return case["expected"]["status"] != "ok" or bool((np.abs(gaps) > CUTOFF_MARGIN).all())
