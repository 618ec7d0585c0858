"""Cases for the checks. Most have a sample on either side of a limit, and very near it."""

import math

import checks
import numpy as np
from building import (
    CHECKS,
    LOG,
    MEANS,
    SCORES_ONLY,
    ZONES,
    by_hand,
    fingerprint,
    row,
    signature,
    step,
    valid,
)

# The typical sample scores 0 with this offset.
CENTRED = {"offsets": [3.015]}
FAR = {"rule": "cutoffs", "cutoffs": [-99, 99], "calls": ["low", "middle", "high"]}
WOBBLE = np.array([0, 0, 0, 1, -1, -1, 1, 0.5, -1, 1, -0.5, 0.2])  # moves no score
TYPICAL = np.array(MEANS) + 4


def edge(reason_at, passes, fails, code):
    """Two points, on either side of the one where the reason becomes `code`."""
    margin = (fails - passes) / 10_000
    for _ in range(40):
        middle = (passes + fails) / 2
        passes, fails = (passes, middle) if reason_at(middle) == code else (middle, fails)
    assert reason_at(passes - margin) in (None, "filled"), reason_at(passes - margin)
    assert reason_at(fails + margin) == code, code
    return passes - margin, fails + margin


def judged(name, tree, samples, platform=None):
    """By sample: its values and its reason; or what makes values of t, two t's, and a reason."""

    def sample(values):
        return checks.Sample(tree, written(values))

    def written(values):
        return ["NA" if math.isnan(one) else round(one, 9) for one in np.array(values).tolist()]

    found = {}
    for label, (given, *ends, code) in samples.items():
        if ends:
            sides = edge(lambda t, at=given: sample(at(t)).reason(platform), *ends, code)
            found |= {f"{label}_passes": given(sides[0]), f"{label}_fails": given(sides[1])}
        else:
            assert sample(given).reason(platform) == code, (name, label)
            found[label] = given
    outcomes = {
        label: (written(one), sample(one).x.tolist(), sample(one).reason(platform))
        for label, one in found.items()
    }
    by_hand(name, tree, outcomes, platform=platform)


def known(decision=ZONES, model=CENTRED, gaps=None, **fields):
    """A signature with a fingerprint."""
    tree = signature(
        12, model=model, decision=decision, fingerprint=fingerprint(**fields), gaps=gaps
    )
    if tree["fingerprint"]["misfit"][0]:  # the self-test is the means themselves, with no misfit
        failed = {"status": "no_call", "call": None, "reason": "foreign_profile"}
        tree["self_test"]["cases"][0]["expected"] |= failed
    return tree


def moved(*changes, base=TYPICAL):
    return base + np.pad(changes, (0, 12 - len(changes)))


def first(count, values):
    return np.where(np.arange(12) < count, values, math.nan)


def value_cases():
    tree = signature(8, "counts", [step("log", pseudocount=1)], checks=CHECKS | {"min_depth": 20})
    samples = {
        "negative_count": [9, 9, 9, -1, 5, 6, 7, 8],
        "missing_feature": [9, "NA", 9, 1, 5, 6, 7, 8],
        "impossible_value": [9, 8, 7, 2000000, 5, 6, 7, 8],
        "constant_sample": [9] * 8,
        "nearly_empty": [30, 20, 0, 0, 0, 0, 0, 0],
        "low_depth": [9, 4, 6, 100, 200, 300, 400, 500],
    }
    results = [
        row(tree, code, x if at > 1 else None, code) for at, (code, x) in enumerate(samples.items())
    ]
    valid("checks", tree, samples, results)

    x, checked = (
        [10, 4, 7, 1, 2, 3, 5, 6],
        CHECKS | {"lowest": 1, "highest": 10, "min_variety": 0.5},
    )
    samples = {
        "on_both_limits": (x, x, None),
        "too_low": ([*x[:7], 0.99], x, "impossible_value"),
        "too_high": ([*x[:7], 10.01], x, "impossible_value"),
        "half_alike": ([*x[:4], 2, 2, 2, 2], x, None),
        "most_alike": ([*x[:3], 2, 2, 2, 2, 2], x, "nearly_empty"),
        "alike_of_those_present": ([*x[:3], 2, 2, 2, 2, "NA"], x, "nearly_empty"),
        "missing_wins": (["NA", *x[1:7], 99], None, "missing_feature"),
        "impossible_wins": ([99] * 8, [99] * 8, "impossible_value"),
    }
    by_hand("value_limits", signature(8, checks=checked), samples)
    by_hand("few_values", signature(4, "value"), {"a": ([2] * 4, [2] * 4, None)})
    by_hand("no_fingerprint", signature(8), {"a": (x, x, "unverified")}, platform=None)


def profile_cases():
    def wobbling(t):
        return TYPICAL + t * WOBBLE

    def stretched(t):
        return t * TYPICAL + 0.2 * WOBBLE

    tree, foreign = known(misfit=[0.3, 1.2], scale_odds=15), "foreign_profile"
    samples = {"noisy": (wobbling, 0.8, 3, foreign), "smooth": (wobbling, 0.8, 0, foreign)}
    few = {
        "eight": (first(8, wobbling(0.8)), None),
        "eight_noisy": (first(8, wobbling(3)), foreign),
        "seven": (first(7, wobbling(3)), "unverified"),
    }
    judged("misfit", tree, samples | few)
    judged("misfit_asserted", tree, samples, "test")
    samples = {"steep": (stretched, 1, 1.2, foreign), "flat": (stretched, 1, 0.85, foreign)}
    # The first factor resembles the means, so a plain slope would give other figures.
    loadings = [((np.array(MEANS) - 7) / 4 + WOBBLE).tolist()]
    judged("contrast", known(FAR, contrast=[0.9, 1.1], loadings=loadings), samples)

    tree = known(FAR, misfit=[0.3, 0.6], contrast=[0.95, 1.05], scale_odds=15)
    samples = {
        "noisy": (lambda t: first(6, wobbling(t)), 0.1, 1.5, foreign),
        "steep": (lambda t: first(5, stretched(t)), 1, 1.4, foreign),
        "flat": (lambda t: first(5, stretched(t)), 1, 0.6, foreign),
    }
    judged("panel", tree, samples, "test")


def wild_cases():
    wild = "wild_feature"
    samples = {
        "high": (moved, 0, 4, wild),
        "harmless": (moved(0, 3), None),
        "unweighted": (moved(0, 0, 0, 4), None),
        "could_be_higher": (lambda t: moved(t, 3), 0, 0.9, wild),
        "could_be_lower": (lambda t: moved(t, -3), 0, -0.9, wild),
    }
    judged("wild", known(tolerances=[2] * 12, scale_odds=15), samples)
    # Mended alone, either of the first two leaves the call high. Both together do not.
    model = {"weights": [[0.25, 0.25, -0.5]], "offsets": [2.1]}
    tree = known(
        model=model, tolerances=[1, 1, *[99] * 10], scale_odds=15, own_spreads=[1, 1, *[0.2] * 10]
    )
    judged("wild_together", tree, {"both": (moved(3, 3), wild)})
    tree = known(SCORES_ONLY, {"weights": [[1, 0, -1]]}, tolerances=[2] * 12, scale_odds=15)
    judged(
        "wild_without_calls", tree, {"any": (moved(0, 0, 3), wild), "weight_0": (moved(0, 3), None)}
    )
    samples = {"a": ([7, "NA", *TYPICAL[2:].tolist()], None, "missing_feature")}
    by_hand("weight_0_is_required", tree, samples)


def uncertain_gap_cases():
    gaps, doubt = {"max_missing": 2, "typical": MEANS, "anchors": [0]}, "uncertain_gaps"
    base = TYPICAL + 0.1 * WOBBLE
    samples = {
        "one": (lambda t: moved(t, math.nan, base=base), 0, 0.9, doubt),
        "two": (lambda t: moved(t, math.nan, math.nan, base=base), 4, 2, doubt),
        "guesses_do_not_count": (first(8, moved(0, math.nan, base=base)), "unverified"),
    }
    judged("uncertain_gaps", known(gaps=gaps), samples)
    model = {
        "weights": [[1, 0.25, -1.25], [0, -0.5, 0.5], [-1, 0.25, 0.75]],
        "offsets": [6, 0, -9],
        "classes": ["a", "b", "c"],
    }
    largest = {"rule": "largest", "cutoffs": [], "calls": ["a", "b", "c"]}
    tree = known(largest, model, gaps, score_means=[0] * 3, score_spreads=[1] * 3)
    samples = {"one": (lambda t: moved(t, math.nan, base=base), 2, -0.5, doubt)}
    judged("uncertain_gaps_with_classes", tree, samples)


def mistake_cases():
    def rescaled(t):
        return t * TYPICAL + 0.2 * WOBBLE

    wrong, steep = "wrong_scale", {"weights": [[4, -1, -3]], "offsets": [10]}
    ln = {"ln": (rescaled, 1, math.log(2), wrong)}
    others = {
        "converted_twice": (rescaled, 1, 1 / math.log(2), wrong),
        "log10": (rescaled(math.log10(2)), wrong),
        "reversed": (40 - TYPICAL, wrong),
    }
    judged("wrong_scale", known(model=steep), ln | others)
    judged("wrong_scale_with_odds", known(model=steep, scale_odds=5), ln)
    judged("wrong_scale_for_certain", known(FAR), ln | {"reversed": others["reversed"]})
    judged("wrong_scale_without_calls", known(SCORES_ONLY, steep), ln)
    judged("wrong_scale_of_no_matter", known(SCORES_ONLY, steep, score_spreads=[9]), ln)

    def zeroed(at, t=0):
        return moved(t) * (np.arange(12) != at)

    zero, calm = "zero_value", {"scale_odds": 15}
    judged("zero_value", known(**calm), {"gap": (lambda t: zeroed(1, t), 3, 0, zero)})
    samples = {"may_be_zero": (zeroed(1), None), "never_zero": (zeroed(2), zero)}
    judged("zeros_marked", known(never_zero=[1, 0, *[1] * 10], **calm), samples)
    judged("zeros_guessed", known(spreads=[2] * 12, **calm), samples)
    judged("zero_without_calls", known(SCORES_ONLY, **calm), {"gap": (zeroed(1), zero)})


def count_cases():
    def counted(name, tree, families):
        samples = {}
        for label, (counts_at, *ends) in families.items():
            sides = edge(
                lambda t, at=counts_at: checks.low_counts(tree, at(t)), *ends, "low_counts"
            )
            for side, t, code in zip(("passes", "fails"), sides, (None, "low_counts"), strict=True):
                counts = [round(one, 6) for one in counts_at(t)]
                samples[f"{label}_{side}"] = counts, counts, code
        by_hand(name, tree, samples)

    def unlimited(decision, **more):
        return signature(
            4, "counts", [LOG], decision=decision, checks=CHECKS | {"min_variety": 0} | more
        )

    counted("few_counts", unlimited(FAR), {"mean": (lambda t: [t, t + 1, t - 1, 5], 20, 5)})
    families = {
        "near_a_cutoff": (lambda t: [t, 31, 29, 5], 400, 45),
        "deep_enough": (lambda t: [t, t + 1, t - 1, 5], 400, 30),
    }
    counted("low_counts", unlimited(ZONES), families)
    tree, x = unlimited(ZONES, min_depth=12), [5, 4, 3, 9]
    by_hand("authors_own_depth", tree, {"on_the_limit": (x, x, None)})


def borderline_cases():
    error = {
        "basis": "a test",
        "errors": [0.5],
        "interval_reach": 2,
        "level": 0.8,
        "call_reach": 0.9,
    }
    tree = signature(4, uncertainty=error)
    # They score 0.5 and 0.6, and a call must be 0.45 from the cut-off at 1.
    samples = {"sure": [4, 7, 3, 9], "unsure": [4.1, 7, 3, 9], "failed": [4, 4, 4, 4]}
    results = [
        row(tree, "sure", samples["sure"]) | {"low_score": -0.5, "high_score": 1.5},
        row(tree, "unsure", samples["unsure"], "borderline")
        | {"low_score": -0.4, "high_score": 1.6},
        row(tree, "failed", samples["failed"], "constant_sample") | {"low_score": None},
    ]
    valid("borderline", tree, samples, results)
    # The errors of a and b come to 0.5, in squares.
    three = {
        "weights": [[1, 0, -1], [0, 1, -1], [-1, -1, 2]],
        "offsets": [0, 0, 0],
        "classes": list("abc"),
    }
    tree = signature(
        4,
        model=three,
        decision={"rule": "largest", "cutoffs": [], "calls": list("abc")},
        uncertainty=error | {"errors": [0.3, 0.4, 0.1], "call_reach": 1},
    )
    sure, unsure = [7.51, 7, 3, 9], [7.49, 7, 3, 9]
    samples = {"sure": (sure, sure, None), "unsure": (unsure, unsure, "borderline")}
    by_hand("borderline_with_classes", tree, samples)
