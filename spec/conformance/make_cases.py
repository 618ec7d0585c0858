"""Writes the conformance cases: python make_cases.py [FOLDER]"""

import hashlib
import json
import math
import struct
import sys
from pathlib import Path

import formulas
import h5py
import numpy as np

FOLDER = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent)
FLOAT_ARRAYS = {
    "weights",
    "target",
    "effects",
    "means",
    "spreads",
    "loadings",
    "own_spreads",
    "tolerances",
    "typical",
    "factors",
    "constants",
    "values",
}
INTEGER_ARRAYS = {
    "positions",
    "keep",
    "members",
    "sizes",
    "reference",
    "stable",
    "cells",
    "matches",
    "mismatches",
    "anchors",
    "inputs",
    "results",
}
MODEL = {
    "positions": [0, 1, 2], "weights": [[1, -0.25, -0.75]], "offsets": [0.5], "slope": 1,
    "link": "identity", "classes": [], "zero_sum": True, "covariates": [],
    "times": [], "baseline": [],
}  # fmt: skip
ZONES = {"rule": "cutoffs", "cutoffs": [-1, 1], "calls": ["low", "middle", "high"]}
LANE = {
    "min_imaging": 0.75,
    "min_binding_density": 0.1,
    "max_binding_density": 2.25,
    "min_linearity": 0.95,
}
CHECKS = {"lowest": -1e6, "highest": 1e6, "min_variety": 0.3, "min_depth": None, "lane": LANE}
ASSERTED = ["--platform", "test"]
cases = []


def step(kind, **fields):
    return {"kind": kind, "version": 1, **fields}


def signature(
    inputs, scale="log2", steps=(), outputs=None, model=None, decision=ZONES, source=None, **more
):
    """A manifest that still holds its arrays, with one self-test."""
    model = model if model and "operations" in model else MODEL | (model or {})
    ids = [f"g{at}" for at in range(inputs)]
    levels = [(at * 37 + at * at * 11) % 251 for at in range(inputs)]
    values = [
        (3 + 0.03 * level if scale not in ("linear", "counts") else 2 ** (3 + 0.03 * level))
        for level in levels
    ]
    calls, scores, chances = formulas.outcome(values, steps, model, decision)
    expected = {
        "status": "ok",
        "call": calls["call"],
        "reason": None,
        "scores": [*scores.values()],
        "probabilities": [*chances.values()],
    }
    neutral = [
        one["levels"][0] if one["levels"] else str(one["centre"])
        for one in model.get("covariates", ())
    ]
    case = {
        "seed": 0,
        "contrast": 1,
        "noise": 0,
        "missing": [],
        "covariates": neutral,
        "expected": expected,
    }
    table = {
        "kind": "table",
        "scale": scale,
        "features": ids,
        "duplicates": "sum",
        "column": None,
        "alias_features": None,
        "alias_positions": None,
    }
    return {
        "format": "sigfmt",
        "format_version": 1,
        "about": {
            "name": "case",
            "intended_use": None,
            "authors": [],
            "citation": None,
            "licence": None,
        },
        "platform": {"name": "test", "id_namespace": None},
        "input": source or table,
        "steps": list(steps),
        "features": ids[: outputs or inputs],
        "checks": CHECKS,
        "model": model,
        "decision": decision,
        "self_test": {"levels": levels, "base": 3, "spacing": 0.03, "cases": [case]},
        "metadata": {},
        **dict.fromkeys(
            ["gaps", "fingerprint", "training", "origin", "calibration", "performance", "parent"]
        ),
        **more,
    }


def write(name, tree, edit_text=lambda text: text):
    arrays = {}

    def packed(value, key):
        if isinstance(value, dict):
            return {
                field: item if field == "covariates" else packed(item, field)
                for field, item in value.items()
            }
        if not isinstance(value, list) or key not in {
            "features",
            "levels",
            *FLOAT_ARRAYS,
            *INTEGER_ARRAYS,
        }:
            return [packed(item, "") for item in value] if isinstance(value, list) else value
        kind = "<f8" if key in FLOAT_ARRAYS else "<i4" if key in INTEGER_ARRAYS else "u1"
        array = np.array(list("\n".join(value).encode()) if key == "features" else value, kind)
        arrays[label := f"{key}_{len(arrays)}"] = array
        return label

    manifest = packed(tree, "")
    manifest["arrays"] = {
        label: {
            "type": array.dtype.name,
            "shape": array.shape,
            "sha256": hashlib.sha256(array.tobytes()).hexdigest(),
        }
        | ({"axes": ["row", "feature"]} if array.ndim > 1 else {})
        for label, array in arrays.items()
    }
    text = edit_text(json.dumps(manifest)).encode()
    with h5py.File(FOLDER / "files" / f"{name}.sig.h5", "w") as file:
        file["manifest"] = np.frombuffer(text, "u1")
        file["digest"] = np.frombuffer(hashlib.sha256(text).digest(), "u1")
        for label, array in arrays.items():
            file[f"arrays/{label}"] = array
    return f"files/{name}.sig.h5"


def row(tree, sample, values, reason=None, added=0):
    """A result. Without `values` it has no score. Reasons are worked out by hand."""
    status = {None: "ok", "filled": "ok", "censored": "ok", "negative_count": "error"}.get(
        reason, "no_call"
    )
    result = {"sample": sample, "status": status, "reason": reason, "call": None}
    if values is None:
        return result | {"score": None}
    calls, scores, chances = formulas.outcome(
        values, tree["steps"], tree["model"], tree["decision"], added
    )
    return result | scores | (calls | chances if status == "ok" else dict.fromkeys(calls | chances))


def text_file(name, rows):
    (FOLDER / "files" / name).write_text(
        "".join("\t".join(map(str, cells)) + "\n" for cells in rows)
    )
    return f"files/{name}"


def valid(name, tree, samples, results=None, arguments=ASSERTED, ids=None):
    ids = ids or tree["input"]["features"]
    data = text_file(
        f"{name}.tsv", [["feature", *samples], *zip(ids, *samples.values(), strict=True)]
    )
    results = results or [row(tree, sample, values) for sample, values in samples.items()]
    cases.append(
        {
            "name": name,
            "file": write(name, tree),
            "arguments": [data, *arguments],
            "results": results,
        }
    )


def invalid(name, code, tree=None, edit_text=lambda text: text, edit_file=lambda file: None):
    path = write(name, tree or signature(4), edit_text)
    with h5py.File(FOLDER / path, "a") as file:
        edit_file(file)
    cases.append({"name": name, "file": path, "code": code})


def step_cases():
    counts, log = (
        {"a": [40, 7, 0, 300, 7, 52], "b": [3, 900, 61, 12, 5, 5]},
        step("log", pseudocount=1),
    )
    groups = {"members": [0, 1, 2, 3, 4, 5, 0], "sizes": [4, 1, 2]}
    chains = {
        "log": ("counts", [log], 6),
        "rebase": ("ln", [step("rebase", factor=1 / math.log(2))], 6),
        "total": ("counts", [step("total", keep=[5, 2, 0], target=1000), log], 3),
        "housekeeping": (
            "counts",
            [step("housekeeping", keep=[0, 1, 2], reference=[3, 5], target=50), log],
            3,
        ),
        "quantile": ("log2", [step("quantile", keep=[4, 5, 1], target=[1, 2, 4, 8, 16, 32])], 3),
        "aggregate_sum": ("counts", [step("aggregate", **groups, rule="sum"), log], 3),
        "aggregate_mean": ("counts", [log, step("aggregate", **groups, rule="mean")], 3),
        "probe_summary": (
            "counts",
            [log, step("probe_summary", **groups, effects=[0.5, -1, 0, 2, 1, 0.25, 3])],
            3,
        ),
    }
    for name, (scale, steps, outputs) in chains.items():
        valid(name, signature(6, scale, steps, outputs), counts)

    wobble = np.sin(np.arange(80) ** 2) / 5
    means = (
        np.arcsinh(2 ** (3 + 0.03 * np.array(signature(80)["self_test"]["levels"])) / 30 - 1)
        + wobble
    )
    vsn = step(
        "vsn",
        keep=[0, 7, 9],
        stable=list(range(2, 80)),
        means=means[2:].tolist(),
        variance=0.04,
        offset=-3,
    )
    raw = np.round(17 * np.sinh(means + np.cos(np.arange(80) * 3) / 5) + 4, 2)
    valid("vsn", signature(80, "linear", [vsn], 3), {"a": raw.tolist()})

    columns, rows, cells = 44, 42, list(range(44 * 42))
    pairs = {"matches": cells[:1540:2], "mismatches": cells[1:1540:2], "sizes": [11, 3] * 55}
    mas5 = step(
        "mas5", keep=[0, 41, 109], columns=columns, rows=rows, cells=cells, **pairs, target=500
    )
    chip = {"kind": "cel", "chip_type": "Toy", "columns": columns, "rows": rows, "cells": cells}
    tree = signature(len(cells), "linear", [mas5, step("log", pseudocount=0)], 3, source=chip)
    scan = [50 + (cell * cell * 7 + cell) % 193 * (3 - 2 * (cell % 2)) for cell in cells]
    header = f"Cols={columns}\nRows={rows}\nDatHeader= Toy.1sq\n".encode()
    start = struct.pack("<6i", 64, 4, rows, columns, len(cells), len(header)) + header + bytes(24)
    (FOLDER / "files" / "scan.CEL").write_bytes(
        start + b"".join(struct.pack("<ffh", one, 1, 9) for one in scan)
    )
    cases.append(
        {
            "name": "mas5",
            "file": write("mas5", tree),
            "arguments": ["files/scan.CEL", *ASSERTED],
            "results": [row(tree, "scan", scan)],
        }
    )


def model_cases():
    # The first two score exactly -1 and 1, and in the third the first two classes tie.
    samples = {
        "on_lower": [2.5, 4, 4, 9],
        "on_upper": [4.5, 4, 4, 9],
        "tie": [6, 6, 1, 2],
        "other": [1, 7, 3, 2],
    }
    three = {
        "weights": [[1, 0, -1], [0, 1, -1], [-1, -1, 2]],
        "offsets": [0, 0, 1],
        "classes": ["a", "b", "c"],
    }
    largest = {"rule": "largest", "cutoffs": [], "calls": ["a", "b", "c"]}
    for name, model, decision in [
        ("cutoffs", {}, ZONES),
        ("scores_only", {"slope": 1.5}, {"rule": "none", "cutoffs": [], "calls": []}),
        ("logistic", {"link": "logistic", "classes": ["no", "yes"]}, ZONES),
        ("log_hazard", {"link": "log_hazard", "times": [1, 5], "baseline": [0.9, 0.4]}, ZONES),
        ("softmax", three | {"link": "softmax"}, largest),
        ("largest", three, largest),
    ]:
        valid(name, signature(4, model=model, decision=decision), samples)

    age = {"name": "age", "levels": [], "centre": 60, "reach": 50, "effects": [[0.125]]}
    sex = {"name": "sex", "levels": ["F", "M"], "centre": 0, "reach": None, "effects": [[0], [2]]}
    tree, x = signature(4, model={"covariates": [age, sex]}), samples["other"]
    clinic = text_file(
        "clinic.tsv", [["sample", "age", "sex"], ["a", 68, "m"], ["b", 111, "F"], ["c", "NA", "F"]]
    )
    results = [
        row(tree, "a", x, added=3),
        row(tree, "b", None, "bad_covariate"),
        row(tree, "c", None, "missing_covariate"),
    ]
    valid("covariates", tree, dict.fromkeys("abc", x), results, ["--covariates", clinic, *ASSERTED])

    tree = signature(4, "counts", [step("log", pseudocount=1)])
    results = [row(tree, "a", [10, 20, 3 + 4, 5])]
    valid(
        "matching",
        tree,
        {"a": [3, 20, 99, 10, 4, 8]},
        results,
        ids=["g2", "G1", "G0", "g0", "g2", "other"],
    )
    tree = signature(4, "counts", [step("log", pseudocount=1)])
    tree["input"]["features"] = tree["features"] = ["P04637", "TP63|8626", "HLA-A", "X12_at"]
    ids = ["12_at", "HLA.A", "8626", "sp|P04637|P53_HUMAN"]
    valid("spellings", tree, {"a": [5, 7, 20, 10]}, [row(tree, "a", [10, 20, 7, 5])], ids=ids)


def check_cases():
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

    means = [3 + 0.03 * level for level in signature(12)["self_test"]["levels"]]
    fingerprint = {
        "positions": list(range(12)), "means": means, "spreads": [0.5] * 12,
        "loadings": [[0.1, -0.1] * 6],
        "own_spreads": [0.5] * 12, "tolerances": [3] * 12, "min_features": 8, "misfit": [0, 2],
        "contrast": [0.5, 1.5], "score_means": [0], "score_spreads": [1],
    }  # fmt: skip
    gaps = {"max_missing": 1, "typical": means, "anchors": list(range(12))}
    # The typical sample scores -1.7; a gap in g1 or g0 swings that by 0.375 or 1.5.
    tree = signature(12, model={"offsets": [1.1]}, fingerprint=fingerprint, gaps=gaps)
    x = [value + 4 for value in means]
    samples = {
        None: (x, x),
        "foreign_profile": (x[::-1], x[::-1]),
        "wild_feature": ([x[0] + 5, *x[1:]],) * 2,
        "unverified": (x[:7] + ["NA"] * 5, x),
        "filled": ([x[0], "NA", *x[2:]], x),
        "uncertain_gaps": (["NA", *x[1:]], x),
    }
    results = [row(tree, code or "typical", scored, code) for code, (_, scored) in samples.items()]
    valid(
        "fingerprint",
        tree,
        {code or "typical": given for code, (given, _) in samples.items()},
        results,
        [],
    )

    # Along this factor a plain slope against the means is about 1.7, and the contrast about 1.
    factor = [(mean - sum(means) / 12) / 2 + 2 * (-1) ** (at // 2) for at, mean in enumerate(means)]
    tree = signature(12, fingerprint=fingerprint | {"loadings": [factor], "misfit": [0, 99]})
    samples = {
        "along_the_factor": [mean + 1.8 * step for mean, step in zip(means, factor, strict=True)],
        "flattened": [0.3 * mean for mean in means],
    }
    codes = (None, "foreign_profile")
    results = [row(tree, *one, code) for one, code in zip(samples.items(), codes, strict=True)]
    valid("contrast", tree, samples, results, [])


def mistake_cases():
    means = [3 + 0.03 * level for level in signature(12)["self_test"]["levels"]]
    fingerprint = {
        "positions": list(range(12)), "means": means, "spreads": [0.5] * 12,
        "loadings": [[0.1, -0.1] * 6],
        "own_spreads": [0.5] * 12, "tolerances": [30] * 12, "min_features": 8, "misfit": [0, 99],
        "contrast": [0.5, 1.5], "score_means": [0], "score_spreads": [1],
    }  # fmt: skip
    # The typical sample scores -1.3, and its ln -0.4.
    tree = signature(12, model={"offsets": [1.5]}, fingerprint=fingerprint)
    x = [mean + 0.4 * (-1) ** (at // 2) * (at > 2) for at, mean in enumerate(means)]
    low = [value - x[0] - 1.5 for value in x]
    samples = {
        None: x,
        "wrong_scale": [value * math.log(2) for value in x],
        "zero_value": [0, *low[1:]],
        "foreign_profile": [*(1.7 * mean for mean in means[:7]), *["NA"] * 5],
    }
    results = [row(tree, code or "typical", x, code) for code, x in samples.items()]
    valid("mistakes", tree, {code or "typical": x for code, x in samples.items()}, results)

    # Both score about 0.5. With 30 counts that could be over 1, and with 30,000 not.
    tree = signature(4, "counts", [step("log", pseudocount=1)], checks=CHECKS | {"min_variety": 0})
    samples = {"low_counts": [30, 31, 29, 5], "deep": [30000, 31000, 29000, 5]}
    results = [
        row(tree, *one, code)
        for one, code in zip(samples.items(), ("low_counts", None), strict=True)
    ]
    valid("low_counts", tree, samples, results)

    tau = {"name": "tau (ng/L)", "levels": [], "centre": 700, "reach": None, "effects": [[0.001]]}
    tree, x = (
        signature(4, model={"covariates": [tau | {"lowest": 50, "highest": 4000}]}),
        [1, 7, 3, 2],
    )
    clinic = text_file("tau.tsv", [["sample", "tau"], ["a", 1700], ["b", 1.7]])
    results = [row(tree, "a", x, added=1), row(tree, "b", None, "bad_covariate")]
    valid("limits", tree, dict.fromkeys("ab", x), results, ["--covariates", clinic, *ASSERTED])


def site_cases():
    typical, log = [20 + 7 * at for at in range(14)], step("log", pseudocount=1)
    depth = step(
        "median_ratio",
        keep=[0, 1, 2],
        reference=list(range(3, 14)),
        typical=typical,
        min_depth=0.1,
        min_genes=0,
    )
    tree = signature(14, "counts", [depth, log], 3)
    x = [3 * one + (5 * at) % 17 for at, one in enumerate(typical)]
    samples = {"whole": x, "few": [*x[:5], *[math.nan] * 9], "shallow": [one / 100 for one in x]}
    codes = (None, None, "low_depth")
    results = [row(tree, *one, code) for one, code in zip(samples.items(), codes, strict=True)]
    valid("median_ratio", tree, samples, results)

    sums = step(
        "combine",
        members=[0, 1, 1, 2, 3],
        sizes=[1, 1, 3],
        factors=[1, 1, 0.5, 0.75, -0.25],
        constants=[0, 0, 2],
    )
    valid("combine", signature(4, steps=[sums], outputs=3), {"a": [1, 7, 3, 2]})

    error = {
        "basis": "a test",
        "errors": [0.5],
        "interval_reach": 2,
        "level": 0.8,
        "call_reach": 0.9,
    }
    tree = signature(4, uncertainty=error)
    # They score 0.5 and 0.6, and a call must be 0.45 from the cut-off at 1.
    samples = {"sure": [4, 7, 3, 9], "unsure": [4.1, 7, 3, 9]}
    results = [
        row(tree, "sure", samples["sure"]) | {"low_score": -0.5, "high_score": 1.5},
        row(tree, "unsure", samples["unsure"], "borderline"),
    ]
    valid("borderline", tree, samples, results)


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


def chain_cases():
    def chain(*operations, results):
        names = list("abc"[: len(results)])
        model = {"positions": [3, 0, 1, 2], "operations": list(operations), "results": results}
        return step("chain", **model, names=names, units=[""] * len(names))

    def piece(function, factor, constant):
        return {"function": function, "factor": factor, "constant": constant}

    samples = {"on_breaks": [2, 5, 7, -1], "tied": [3, 3, 0.5, 6], "other": [-4, 9, 1, 2.5]}
    sums = step(
        "affine", members=[0, 1, 1, 2], sizes=[3, 1], factors=[1, -2, 0.5, 1], constants=[3, -4]
    )
    pieces = [piece("exp", 2, 1), piece("square", -1, 0), piece("ln", 0, 4), piece("ln", 3, 0)]
    sides = {"breaks": [-1, 2, 5], "ties": ["above", "below", "above"]}
    every, smallest = [0, 1, 2, 3], {"rule": "smallest", "cutoffs": [], "calls": list("abc")}
    on_ties = ZONES | {"ties": ["above", "above"], "scores": [1]}
    zoned = {"rule": "cutoffs", "cutoffs": [2.5], "calls": ["no", "yes"], "ties": ["above"]}
    largest = {"rule": "largest", "cutoffs": [], "calls": ["a", "b"], "scores": [0, 1]}
    for name, operation, results, decision in [
        ("affine", sums, [4, 5], on_ties),
        ("curve", step("curve", members=every, **sides, pieces=pieces), [4, 5, 6], smallest),
        (
            "rank",
            step("rank", members=every),
            [4, 5, 6],
            largest | {"further": [zoned | {"scores": [2]}]},
        ),
        ("unit_length", step("unit_length", members=every, centred=False), [4, 5, 7], smallest),
        ("centred", step("unit_length", members=[3, 1, 0], centred=True), [4], ZONES),
    ]:
        valid(
            name, signature(4, model=chain(operation, results=results), decision=decision), samples
        )

    tree = signature(4, "value", checks=CHECKS | {"lowest": 0, "highest": 10})
    samples = {"within": [0, 0.5, 10, 1], "beyond": [-0.01, 0.5, 10, 1]}
    results = [
        row(tree, "within", samples["within"]),
        row(tree, "beyond", samples["beyond"], "impossible_value"),
    ]
    valid("value", tree, samples, results)

    tree = signature(4, model=chain(sums, results=[4]))
    example = {"values": [1, 2, 3, 4], "ranges": [[0.95, 1.05]], "calls": ["middle"]}
    tree["self_test"]["examples"] = [example]
    valid("example", tree, {"a": [2, 3, 4, 1]})
    example["ranges"] = [[1.05, 1.15]]
    invalid("wrong_example", "self_test_failed", tree)
    invalid(
        "later_value",
        "inconsistent",
        signature(4) | {"model": chain(step("rank", members=[0, 4]), results=[4])},
    )
    invalid(
        "unknown_operation",
        "unknown_step",
        signature(4) | {"model": chain(step("max", members=[0]), results=[4])},
    )


def invalid_cases():
    def adding(value):
        return lambda file: file["arrays"].__setitem__("extra", value)

    def swapping(old, new):
        return lambda text: text.replace(old, new, 1)

    invalid(
        "external_link", "forbidden_hdf5", edit_file=adding(h5py.ExternalLink("other.h5", "/x"))
    )
    invalid("int64", "forbidden_hdf5", edit_file=adding(np.arange(3, dtype="i8")))
    invalid(
        "huge_shape",
        "too_large",
        edit_file=lambda file: file.create_dataset("arrays/extra", (2**40,), "f8", chunks=(64,)),
    )
    invalid("stray_group", "not_a_signature", edit_file=lambda file: file.create_group("extra"))
    invalid(
        "changed_manifest",
        "digest_mismatch",
        edit_file=lambda file: file["manifest"].__setitem__(0, 32),
    )
    invalid("unlisted_array", "array_mismatch", edit_file=adding(np.ones(3)))
    invalid("repeated_key", "bad_json", edit_text=swapping("{", '{"parent": null, '))
    invalid("nan_in_json", "bad_json", edit_text=swapping('"slope": 1', '"slope": NaN'))
    invalid("later_version", "unknown_version", signature(4, format_version=2))
    invalid("unknown_field", "schema", signature(4, extra=1))
    invalid("unknown_step", "unknown_step", signature(4) | {"steps": [step("combat")]})
    invalid(
        "nan_weight",
        "not_finite",
        signature(4) | {"model": MODEL | {"weights": [[1, -1, math.nan]]}},
    )
    invalid("false_zero_sum", "not_zero_sum", signature(4, model={"weights": [[1, -1, 1e-6]]}))
    invalid("falling_cutoffs", "inconsistent", signature(4, decision=ZONES | {"cutoffs": [1, -1]}))
    invalid(
        "position_outside",
        "inconsistent",
        signature(4) | {"model": MODEL | {"positions": [0, 1, 4]}},
    )
    invalid(
        "changed_offset",
        "self_test_failed",
        edit_text=swapping('"offsets": [0.5]', '"offsets": [0.500001]'),
    )
    invalid("cut_short", "damaged")
    path = FOLDER / cases[-1]["file"]
    path.write_bytes(path.read_bytes()[:1000])


(FOLDER / "files").mkdir(exist_ok=True)
step_cases()
model_cases()
check_cases()
mistake_cases()
site_cases()
well_cases()
chain_cases()
invalid_cases()
(FOLDER / "cases.json").write_text(json.dumps(cases, indent=1) + "\n")
