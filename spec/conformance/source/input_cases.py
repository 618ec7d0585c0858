"""Cases for the way from data to input: IDs, duplicates, scales, gaps and covariates."""

import math

from building import (
    LOG,
    by_hand,
    cases,
    named,
    row,
    scanned,
    signature,
    step,
    valid,
)


def matching_cases():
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

    x = [9, 2, 5, 4]
    for name, wanted, found in [
        ("versions", ["ENSG01.2", "ENSMUSG07", "7157"], ["ENSG01.11", "ensmusg07.3", "7157.0"]),
        ("case_folding", ["Stra\xdfe", "\xe9a", "c"], ["STRASSE", "E\u0301A", "C"]),
        ("groups", ["A;B", "B;C", "D"], ["B;A", "c;b", "E;D"]),
        ("lineages", ["s__a", "TP53", "x"], ["k__b|s__a", "ENSG1|TP53|7157", "x"]),
    ]:
        tree = named(signature(4), *wanted, "other")
        by_hand(name, tree, {"a": (x, x, None)}, ids=[*found, "other"])
    for name, wanted, found in [
        ("not_a_version", "AC0123.1", "AC0123.2"),
        ("not_a_whole_number", "7157", "7157.1"),
        ("not_the_last_taxon", "k__b", "k__b|s__a"),
        ("not_an_entrez_id", "7157", "ENSG1|TP53|7157"),
        ("not_an_r_name", "CD4+", "CD4."),
    ]:
        tree, outcome = named(signature(4), wanted, "b", "c", "d"), (x, None, "missing_feature")
        by_hand(name, tree, {"a": outcome}, ids=[found, "b", "c", "d"])
    tree = signature(4)
    tree["input"] |= {"alias_features": ["old0", "old1"], "alias_positions": [0, 1]}
    by_hand("aliases", tree, {"a": ([*x, 77], x, None)}, ids=["OLD0", "g1", "g2", "g3", "old1"])

    # In the table, the second g0 has a space after it.
    summed = {"a": ([*x, 1], [10, *x[1:]], None)}
    by_hand("padded_id", signature(4), summed, ids=["g0", "g1", "g2", "g3", "g0 "])
    cases[-1]["input"]["features"][-1] = "g0"

    tree, twice = named(signature(4), "abc", "g1", "g2", "xyz"), {"a": [*x, 7]}
    valid("ambiguous", tree, twice, "ambiguous_feature", ids=["Abc", "g1", "g2", "xyz", "ABC"])
    # Had either spelling been taken, its value would be impossible.
    spare = {"a": ([*x[:3], 9e6, 8e6], x, None)}
    by_hand("ambiguous_spare", tree, spare, ids=["abc", "g1", "g2", "Xyz", "XYZ"])
    tree, ids = named(signature(4), "abc", "Abc", "g2", "g3"), ["ABC", "h", "g2", "g3"]
    valid("claimed_twice", tree, {"a": x}, "ambiguous_feature", ids=ids)
    valid("no_match", signature(4), {"a": x}, "no_matching_features", ids=["h0", "h1", "h2", "h3"])


def duplicate_cases():
    def ruled(rule, *scale_and_steps):
        tree = signature(4, *scale_and_steps)
        return tree | {"input": tree["input"] | {"duplicates": rule}}

    ids = ["g0", "g1", "g2", "g3", "g0"]
    samples = {
        "both": ([9, 2, 5, 4, 6], [7.5, 2, 5, 4], None),
        "one_missing": ([9, 2, 5, 4, "NA"], None, "missing_feature"),
    }
    by_hand("mean_of_duplicates", ruled("mean"), samples, ids=ids)
    valid(
        "refused_duplicate", ruled("refuse"), {"a": [9, 2, 5, 4, 6]}, "duplicate_feature", ids=ids
    )
    spare = {"a": ([9, 2, 5, 9e6, 8e6], [9, 2, 5, 0], None)}
    by_hand("spare_duplicate", ruled("refuse"), spare, ids=[*ids[:4], "g3"])
    negative = {"a": ([90, 20, 50, 40, -6], None, "negative_count")}
    by_hand("negative_duplicate", ruled("sum", "counts", [LOG]), negative, ids=ids)
    logged = {"a": ([512, 4, 32, 16, 64], [7.5, 2, 5, 4], None)}
    by_hand("converted_then_merged", ruled("mean"), logged, ids=ids, scale="linear")


def scale_cases():
    x, tree = [9, 2, 5, 4], signature(4)
    for scale, unit in {"ln": 1 / math.log(2), "log10": math.log2(10)}.items():
        by_hand(f"from_{scale}", tree, {"a": (x, [one * unit for one in x], None)}, scale=scale)
    by_hand("from_ct", tree, {"a": ([21, 28, 25, 26], x, None)}, scale="ct")
    samples = {"a": ([512, 4, 32, 16], x, None), "zero": ([512, 4, 32, 0], x, "impossible_value")}
    by_hand("from_linear", tree, samples, scale="linear")
    unbalanced = signature(4, model={"weights": [[1, 1, -1]], "zero_sum": False})
    for name, own, scale in [
        ("counts_for_logs", tree, "counts"),
        ("value_for_logs", tree, "value"),
        ("logs_for_value", signature(4, "value"), "log2"),
        ("logs_for_linear", signature(4, "linear", [LOG]), "log2"),
        ("ct_without_zero_sum", unbalanced, "ct"),
    ]:
        valid(name, own, {"a": x}, "refused", scale=scale)
    valid("another_platform", tree, {"a": x}, "refused", platform="other")
    valid("platform_in_capitals", tree, {"a": x}, platform="TEST")


def chip_cases():
    source = {"kind": "cel", "chip_type": "Toy", "columns": 3, "rows": 2, "cells": [5, 1, 3, 1]}
    tree = signature(4, "linear", [LOG], source=source | {"chip_synonyms": ["Toy2"]})
    scan, chip = [11, 23, 35, 47, 59, 71], {"type": "Toy2", "columns": 3, "rows": 2}
    scanned("chip_synonym", tree, chip, scan, [row(tree, "chip_synonym", [71, 23, 47, 23])])
    scanned("chip_for_a_table", signature(4, "linear", [LOG]), chip, scan, "wrong_input")
    valid("table_for_a_chip", tree, {"a": scan[:4]}, "wrong_input", ids=["g0", "g1", "g2", "g3"])
    scanned("another_chip", tree, chip | {"type": "Other"}, scan, "wrong_chip")
    scanned("another_size", tree, chip | {"columns": 2, "rows": 3}, scan, "wrong_chip")


def gap_cases():
    """With no fingerprint a filled sample gets no call, but its score shows what was filled in."""
    typical, doubt = [10 + at for at in range(24)], "uncertain_gaps"
    gaps = {"max_missing": 1, "typical": typical, "anchors": list(range(3, 13))}
    # The ten anchors lie 2 above their typical values, and most other inputs 7.
    x = [one + (2 if at in gaps["anchors"] else 7) for at, one in enumerate(typical)]
    samples = {
        "by_the_anchors": (["NA", *x[1:]], [12, *x[1:]], doubt),
        "nine_anchors": (["NA", *x[1:3], "NA", *x[4:]], [17, *x[1:]], doubt),
        "too_many": (["NA", "NA", *x[2:]], None, "missing_feature"),
    }
    by_hand("gaps_in_logs", signature(24, gaps=gaps), samples)
    thrice = [3 * one for one in typical]
    samples = {"a": (["NA", *thrice[1:]], thrice, doubt)}
    by_hand("gaps_in_amounts", signature(24, "linear", [LOG], gaps=gaps), samples)
    samples = {"a": (["NA", *x[1:]], [10, *x[1:]], doubt)}
    by_hand("gaps_in_values", signature(24, "value", gaps=gaps), samples)


def covariate_cases():
    def judged(name, covariates, samples):
        """By sample: its covariates' values, and what they add or the reason why they cannot."""
        tree, x = signature(4, model={"covariates": covariates}), [1, 7, 3, 2]
        names = [one["name"] for one in covariates]
        facts = {sample: dict(zip(names, own, strict=False)) for sample, own in samples.items()}
        results = [
            row(tree, sample, None, last)
            if isinstance(last, str)
            else row(tree, sample, x, added=last)
            for sample, (*_, last) in samples.items()
        ]
        valid(name, tree, dict.fromkeys(samples, x), results, covariates=facts)

    age = {"name": "age", "levels": [], "centre": 60, "reach": 50, "effects": [[0.125]]}
    sex = {"name": "sex", "levels": ["F", "2"], "centre": 0, "reach": None, "effects": [[0], [2]]}
    samples = {
        "in_lower_case": ("68", "f", 1),
        "as_a_number": ("+6.8E1", "2.0", 3),
        "at_the_reach": ("110.", "F", 6.25),
        "past_the_reach": ("111", "F", "bad_covariate"),
        "hexadecimal": ("0x44", "F", "bad_covariate"),
        "underscored": ("6_8", "F", "bad_covariate"),
        "unknown_level": ("68", "X", "bad_covariate"),
        "absent": ("", "F", "missing_covariate"),
        "first_wins": ("", "X", "missing_covariate"),
    }
    judged("covariates", [age, sex], samples)
    tau = {"name": "tau", "levels": [], "centre": 700, "reach": None, "effects": [[0.001]]}
    samples = {"a": ("1700", 1), "b": ("49", "bad_covariate"), "c": ("4001", "bad_covariate")}
    judged("covariate_limits", [tau | {"lowest": 50, "highest": 4000}], samples)
    judged("covariate_codes", [tau], {"a": ("-98", -0.798), "b": ("-99", "bad_covariate")})
    tree = signature(4, model={"covariates": [age]})
    valid("no_covariates", tree, {"a": [1, 7, 3, 2]}, "refused")
    samples = {"a": ([1, 7, 3, 9e6], None, "impossible_value")}
    by_hand("values_before_covariates", tree, samples, covariates={"a": {"age": "111"}})
