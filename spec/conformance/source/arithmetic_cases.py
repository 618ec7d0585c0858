"""Cases for every step, model, operation and decision."""

import math

import formulas
import numpy as np
from building import (
    CHECKS,
    MODEL,
    ZONES,
    by_hand,
    invalid,
    row,
    scanned,
    signature,
    step,
    valid,
)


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
    tree = signature(80, "linear", [vsn], 3, checks=CHECKS | {"min_variety": 0})
    by_hand("not_converged", tree, {"a": ([5, 7, *[0] * 78], None, "not_converged")})
    tree = signature(6, "counts", *chains["housekeeping"][1:])
    by_hand("no_housekeeping", tree, {"a": ([40, 7, 9, 0, 7, 52], None, "no_housekeeping")})
    tree = signature(4, "linear", [step("log", pseudocount=0)])
    by_hand("log_of_zero", tree, {"a": ([40, 0, 9, 3], None, "impossible_value")})

    columns, rows, cells = 44, 42, list(range(44 * 42))
    pairs = {"matches": cells[:1540:2], "mismatches": cells[1:1540:2], "sizes": [11, 3] * 55}
    mas5 = step(
        "mas5", keep=[0, 41, 109], columns=columns, rows=rows, cells=cells, **pairs, target=500
    )
    chip = {"kind": "cel", "chip_type": "Toy", "columns": columns, "rows": rows, "cells": cells}
    tree = signature(len(cells), "linear", [mas5, step("log", pseudocount=0)], 3, source=chip)
    scan = [50 + (cell * cell * 7 + cell) % 193 * (3 - 2 * (cell % 2)) for cell in cells]
    chip = {"type": "Toy", "columns": columns, "rows": rows}
    scanned("mas5", tree, chip, scan, [row(tree, "mas5", scan)])


def depth_cases():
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
    tree = signature(14, "counts", [depth | {"min_genes": 10}, log], 3)
    ten = [*x[:13], 0]
    by_hand(
        "no_depth", tree, {"ten": (ten, ten, None), "nine": ([*x[:12], 0, 0], None, "no_depth")}
    )

    sums = step(
        "combine",
        members=[0, 1, 1, 2, 3],
        sizes=[1, 1, 3],
        factors=[1, 1, 0.5, 0.75, -0.25],
        constants=[0, 0, 2],
    )
    valid("combine", signature(4, steps=[sums], outputs=3), {"a": [1, 7, 3, 2]})


def with_one_withheld(name, tree, samples):
    """That one keeps its scores, and has no call or probability."""
    outcomes = {sample: (values, values, None) for sample, values in samples.items()}
    odd = [4, 5, 6, -2e6]
    by_hand(name, tree, outcomes | {"withheld": (odd, odd, "impossible_value")})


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
        (
            "log_hazard",
            {
                "link": "log_hazard",
                "times": [1e-5, 5.0, 365.25, 2e6],
                "baseline": [1, 0.9, 0.4, 0.4],
            },
            ZONES,
        ),
        ("softmax", three | {"link": "softmax"}, largest),
        ("largest", three, largest),
    ]:
        with_one_withheld(name, signature(4, model=model, decision=decision), samples)

    tree = signature(4)
    values = [
        3 + 0.015 * level + 2 * formulas.noise(at, 77)
        for at, level in enumerate(tree["self_test"]["levels"])
    ]
    calls, scores, _ = formulas.outcome(values, [], MODEL, ZONES)
    (plain,) = tree["self_test"]["cases"]
    noisy = plain["expected"] | calls | {"scores": [scores["score"]]}
    gap = {
        "status": "no_call",
        "call": None,
        "reason": "missing_feature",
        "scores": [],
        "probabilities": [],
    }
    tree["self_test"]["cases"] += [
        plain | {"seed": 77, "contrast": 0.5, "noise": 2, "expected": noisy},
        plain | {"missing": [1], "expected": gap},
    ]
    valid("noisy_self_test", tree, samples)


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
        tree = signature(4, model=chain(operation, results=results), decision=decision)
        with_one_withheld(name, tree, samples)

    close = {"within": [4.5 + 1e-11, 4, 4, 9], "beyond": [4.5 + 1e-9, 4, 4, 9]}
    valid(
        "stated_ties",
        signature(4, decision=ZONES | {"ties": ["above", "below"]}),
        close | {"lower": [2.5 - 1e-11, 4, 4, 9]},
    )
    valid("unstated_ties", signature(4), close)

    # Ct has no fixed level, so it suits ranks, and no sum whose factors do not cancel.
    cycles = {"a": [22, 25, 21, 28]}
    ranked = signature(4, model=chain(step("rank", members=every), results=[4]))
    results = [row(ranked, "a", [-one for one in cycles["a"]])]
    valid("ct_on_ranks", ranked, cycles, results, scale="ct")
    valid(
        "ct_on_a_sum", signature(4, model=chain(sums, results=[4])), cycles, "refused", scale="ct"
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
