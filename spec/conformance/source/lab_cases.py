"""Cases for wells, declared limits, nCounter lanes and controls."""

import math
from statistics import correlation, fmean, geometric_mean, stdev

import formulas
from building import (
    CHECKS,
    LANE,
    LOG,
    SCORES_ONLY,
    add,
    by_hand,
    invalid,
    parsed_sample,
    row,
    signature,
    step,
    text_file,
    valid,
    write,
)

TITRATION = {"POS_A": 128, "POS_B": 32, "POS_C": 8, "POS_D": 2, "POS_E": 0.5}
SOUND_LANE = {
    "counts": [900, 300, 500, 40], "positives": [25600, 6400, 1600, 400, 100],
    "negatives": [6, 10, 14],
    "FovCounted": 280, "BindingDensity": 1.9, "ScannerID": "1207C0049", "GeneRLF": "Toy",
}  # fmt: skip


def well_cases():
    def limit(of, inputs, lowest, highest):
        return {"of": of, "inputs": inputs, "lowest": lowest, "highest": highest}

    def on_ct(*limits):
        checks = CHECKS | {"declared": list(limits)}
        return signature(3, "ct", [step("rebase", factor=-1)], checks=checks)

    # Each has three wells of g0, then g1 and g2; what they come to; and its reason.
    wells = {
        "agree": ([26, 26.5, 27, 25, 27], [26.5, 25, 27], None),
        "one_late": ([26, 26.2, 40, 25, 27], [26.1, 25, 27], None),
        "split_pair": ([26, 27.1, "NA", 25, 27], None, "discordant_wells"),
        "minus_one": ([26, -1, -1, 25, 27], [26, 25, 27], None),
        "one_zero": ([26, 0, "NA", 25, 27], [26, 25, 27], None),
        "disagree": ([26, 28, 30, 25, 27], None, "discordant_wells"),
        "late_and_low": ([36, 38, "inf", 25, 27], [109 / 3, 25, 27], "censored"),
        "early_well": ([26, "inf", "inf", 25, 27], [35, 25, 27], "not_detected"),
        "could_be_high": ([34, 34, 34, 25, "NA"], [34, 25, 35], "not_detected"),
    }
    ids, tree = ["g0", "g0", "g0", "g1", "g2"], on_ct()
    results = [row(tree, name, *outcome) for name, (_, *outcome) in wells.items()]
    valid("wells", tree, {name: own[0] for name, own in wells.items()}, results, ids=ids)

    tree = on_ct(
        limit("ct", None, None, 38), limit("ct", [0], None, 30), limit("wells", None, None, 2)
    )
    samples = {"wider": [24, 26, 29, 36, 20], "earlier": ["inf", "inf", "inf", 20, 20]}
    results = [row(tree, "wider", [25, 36, 20]), row(tree, "earlier", [30, 20, 20], "censored")]
    valid("declared_wells", tree, samples, results, ids=ids)

    limits = [limit("mean", [2, 3], 60, None), limit("score", None, -3, 3)]
    tree = signature(
        4, "linear", [step("log", pseudocount=0)], checks=CHECKS | {"declared": limits}
    )
    samples = {
        "on_the_limit": [50, 70, 30, 120],
        "geometric": [50, 70, 30, 110],
        "unmeasured": [50, 70, 30, "NA"],
        "too_high": [900, 70, 30, 500],
    }
    results = [
        row(tree, name, [*values[:3], 1], None if name == "on_the_limit" else "outside_limit")
        for name, values in samples.items()
    ]
    valid("declared_limits", tree, samples, results)
    invalid("falling_limit", "inconsistent", on_ct(limit("score", None, 1, 0)))

    # From a Ct of 35 to 64, the last input adds 0.29 to the score, and the cut-off is 1.
    steps, slight = [step("rebase", factor=-1)], {"weights": [[1, -0.99, -0.01]]}
    samples = {
        "stays": ([24.9, 25, "inf"], [24.9, 25, 35], "censored"),
        "could_cross": ([24.88, 25, "inf"], [24.88, 25, 35], "not_detected"),
    }
    by_hand("non_detects", signature(3, "ct", steps, model=slight), samples)
    tree = signature(3, "ct", steps, model=slight, decision=SCORES_ONLY)
    by_hand("non_detect_without_calls", tree, {"a": (*samples["stays"][:2], "not_detected")})


def lane(name, counts, positives, negatives, **attributes):
    """An RCC file whose last gene is a housekeeping one, and the same as a parsed sample."""
    probes = [
        *(
            ("Housekeeping" if at == 3 else "Endogenous", f"g{at}", one)
            for at, one in enumerate(counts)
        ),
        *(
            ("Positive", f"{probe}({fm})", one)
            for (probe, fm), one in zip(TITRATION.items(), positives, strict=True)
        ),
        *(
            ("Negative", f"NEG_{letter}(0)", one)
            for letter, one in zip("ABC", negatives, strict=True)
        ),
    ]
    codeset = attributes.pop("GeneRLF")
    sections = {
        "Header": [("FileVersion", 1.7)],
        "Sample_Attributes": [("ID", name), ("GeneRLF", codeset)],
        "Lane_Attributes": [("FovCount", 280), *attributes.items()],
        "Code_Summary": [("CodeClass", "Name", "Count"), *probes],
    }
    lines = []
    for title, rows in sections.items():
        lines += [f"<{title}>", *(",".join(map(str, cells)) for cells in rows), f"</{title}>"]
    r = correlation([math.log2(one) for one in TITRATION.values()], formulas.log(positives, 1))
    figures = {
        "imaging": attributes["FovCounted"] / 280,
        "binding_density": attributes["BindingDensity"],
        "linearity": r * abs(r),
        "detection": (positives[-1] - fmean(negatives)) / max(stdev(negatives), 1),
        "over_background": fmean(one * one for one in counts) ** 0.5 / max(fmean(negatives), 1),
        "housekeeping": round(geometric_mean(counts[3:]), 9),
        "codeset": codeset,
        "sprint": attributes["ScannerID"][4] == "P",
    }
    return text_file(f"{name}.RCC", zip(lines)), parsed_sample(name, counts) | {"lane": figures}


def lane_cases():
    changes = {
        "sound": ({}, None),
        "on_the_limits": (
            {"FovCounted": 210, "BindingDensity": 2.25, "counts": [900, 300, 500, 32]},
            None,
        ),
        "half_imaged": ({"FovCounted": 209}, "lane_imaging"),
        "over_imaged": ({"FovCounted": 281}, "lane_imaging"),
        "dense": ({"BindingDensity": 2.26}, "lane_binding_density"),
        "sparse": ({"BindingDensity": 0.09}, "lane_binding_density"),
        "dense_on_sprint": ({"ScannerID": "1601P0055"}, "lane_binding_density"),
        "falling": ({"positives": [100, 400, 1600, 6400, 25600]}, "lane_positive_linearity"),
        "undetected": ({"negatives": [41, 61, 81]}, "lane_detection"),
        "background": ({"counts": [30, 20, 25, 40]}, "blank_lane"),
        "little_rna": ({"counts": [900, 300, 500, 31]}, "lane_housekeeping"),
        "another_codeset": ({"GeneRLF": "Other"}, "lane_codeset"),
        "imaging_wins": ({"FovCounted": 100, "BindingDensity": 3}, "lane_imaging"),
    }
    tree = signature(4, "counts", [LOG], checks=CHECKS | {"lane": LANE | {"codesets": ["Toy"]}})
    lanes = {f"lane_{name}": (SOUND_LANE | own, code) for name, (own, code) in changes.items()}
    files, samples = zip(*(lane(name, **own) for name, (own, _) in lanes.items()), strict=True)
    parsed = {"features": tree["input"]["features"], "samples": samples, "platform": "test"}
    results = [row(tree, name, own["counts"], code) for name, (own, code) in lanes.items()]
    add("lanes", write("lanes", tree), list(files), parsed, results)


def export_cases():
    wells = [
        ("p", "g0", "false", "UNKNOWN", 26), ("p", "g0", "false", "UNKNOWN", 26.5),
        ("p", "g1", "false", "UNKNOWN", 25), ("p", "g1", "true", "UNKNOWN", 31),
        ("p", "g2", "false", "UNKNOWN", 27), ("water", "g0", "false", "NTC", "Undetermined"),
    ]  # fmt: skip
    header = ("Well", "Sample Name", "Target Name", "Omit", "Task", "CT")
    file = text_file("export.txt", [header, *((at + 1, *one) for at, one in enumerate(wells))])
    samples = [
        parsed_sample("p", [26, 26.5, 25, 27]) | {"role": "patient"},
        parsed_sample("water", ["inf", "NA", "NA", "NA"]) | {"role": "blank"},
    ]
    parsed = {"features": ["g0", "g0", "g1", "g2"], "samples": samples, "platform": "test"}
    tree = signature(3, "ct", [step("rebase", factor=-1)])
    blank = {"sample": "water", "status": "control", "reason": "control_passed"}
    add("export", write("export", tree), [file], parsed, [row(tree, "p", [26.25, 25, 27]), blank])


def control_cases():
    def runs(name, tree, patient, controls):
        """Each control has a run to itself and the patient."""
        samples, roles, results = {}, {}, []
        for run, (values, facts, verdict) in controls.items():
            samples |= {f"{run}_c": values, f"{run}_p": patient}
            roles |= {f"{run}_c": {"run": run} | facts, f"{run}_p": {"run": run, "role": "patient"}}
            judged = {"sample": f"{run}_c", "status": "control", "reason": f"control_{verdict}"}
            fault = "failed_run" if verdict == "failed" else None
            results += [judged | {"call": None}, row(tree, f"{run}_p", patient, fault)]
        valid(name, tree, samples, results, roles=roles)

    blank, positive, x = {"role": "blank"}, {"role": "positive"}, [26, 25, 27]  # which scores 1
    controls = {
        "a": (["inf", 35, "inf"], blank, "passed"),
        "b": (["inf", 34.9, "inf"], blank, "failed"),
        "c": (x, positive | {"low": 0.9, "high": 1.1}, "passed"),
        "d": (x, positive | {"low": 1.1, "high": 2}, "failed"),
        "e": (x, positive | {"expected": "middle"}, "passed"),
        "f": (x, positive | {"expected": "high"}, "failed"),
        "g": (x, positive, "passed"),
        "h": (["inf", 25, 27], positive, "failed"),
        "i": (x, {"role": "standard"}, "unjudged"),
    }
    runs("controls_on_ct", signature(3, "ct", [step("rebase", factor=-1)]), [27, 25, 27], controls)
    x, expected = [90, 30, 50, 40], positive | {"low": -9, "high": 9}
    controls = {
        "a": ([0, 0, 3, 1], blank, "passed"),
        "b": (x, blank, "failed"),
        "c": ([7, 7, 7, 7], blank, "passed"),
        "d": ([7, 7, 7, 7], expected, "failed"),
    }
    runs("controls_on_counts", tree := signature(4, "counts", [LOG]), x, controls)

    samples = {"c": x, "p": [90, -1, 50, 40]}
    results = [
        {"sample": "c", "status": "control", "reason": "control_failed"},
        row(tree, "p", None, "failed_run"),
    ]
    valid("failed_run_wins", tree, samples, results, roles={"c": blank, "p": {"role": "patient"}})
