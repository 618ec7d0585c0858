"""What all cases are made with: signatures, data files, parsed inputs and expected results."""

import hashlib
import json
import struct
import sys
from pathlib import Path

import formulas
import h5py
import numpy as np

FOLDER = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1])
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
    "alias_positions",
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
LOG = {"kind": "log", "version": 1, "pseudocount": 1}
SCORES_ONLY = {"rule": "none", "cutoffs": [], "calls": []}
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


def write(name, tree, edit_text=lambda text: text, libver=None, **packing):
    arrays = {}

    def packed(value, key):
        if isinstance(value, dict):
            return {
                field: item if field == "covariates" else packed(item, field)
                for field, item in value.items()
            }
        if not isinstance(value, list) or key not in {
            "features",
            "alias_features",
            "never_zero",
            "levels",
            *FLOAT_ARRAYS,
            *INTEGER_ARRAYS,
        }:
            return [packed(item, "") for item in value] if isinstance(value, list) else value
        kind = "<f8" if key in FLOAT_ARRAYS else "<i4" if key in INTEGER_ARRAYS else "u1"
        array = np.array(
            list("\n".join(value).encode()) if key.endswith("features") else value, kind
        )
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
    with h5py.File(FOLDER / "files" / f"{name}.sig.h5", "w", libver=libver) as file:
        file.create_dataset("manifest", data=np.frombuffer(text, "u1"), **packing)
        file["digest"] = np.frombuffer(hashlib.sha256(text).digest(), "u1")
        for label, array in arrays.items():
            file.create_dataset(f"arrays/{label}", data=array, **packing)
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
        "".join("\t".join(map(str, cells)) + "\n" for cells in rows), "utf-8"
    )
    return f"files/{name}"


def digest_of(file):
    with h5py.File(FOLDER / file) as opened:
        return hashlib.sha256(opened["manifest"][()].tobytes()).hexdigest()


def add(name, file, arguments, parsed, results):
    """`results` is the rows; or the code of an error that takes all the data; or "refused"."""
    if results == "refused":
        expected = {"refused": True}
    elif isinstance(results, str):
        expected = {"results": [{"status": "error", "reason": results, "call": None}]}
    else:
        expected = {"results": results}
    for option in ("scale", "platform"):
        arguments = [*arguments, *[f"--{option}", parsed.get(option)] * bool(parsed.get(option))]
    said = [f"{option}={parsed[option]}" for option in ("scale", "platform") if parsed.get(option)]
    if isinstance(results, list) and said:
        results[0]["asserted"] = "; ".join(said)
    expected["digest"] = digest_of(file)
    parsed = {key: value for key, value in parsed.items() if value is not None}
    cases.append({"name": name, "file": file, "arguments": arguments, "input": parsed} | expected)


def parsed_sample(name, values):
    missing = [value == "NA" or value != value for value in values]
    return {
        "sample": name,
        "values": [None if no else one for one, no in zip(values, missing, strict=True)],
    }


def with_sheet(name, samples, facts, option):
    """Give each parsed sample its `facts`, and return the arguments that give the same."""
    titles = list(dict.fromkeys(title for own in facts.values() for title in own))
    for sample in samples:
        own = facts[sample["sample"]]
        sample |= own if option == "--samples" else {"covariates": own}
    rows = [[sample, *(own.get(title, "") for title in titles)] for sample, own in facts.items()]
    return [option, text_file(f"{name}.sheet.tsv", [["sample", *titles], *rows])]


def valid(
    name,
    tree,
    samples,
    results=None,
    *,
    ids=None,
    platform="test",
    scale=None,
    covariates=None,
    roles=None,
    **packing,
):
    """A case that scores a table. The platform is asserted unless it is None."""
    ids = ids or tree["input"]["features"]
    table = [["feature", *samples], *zip(ids, *samples.values(), strict=True)]
    arguments = [text_file(f"{name}.tsv", table)]
    vectors = [parsed_sample(*one) for one in samples.items()]
    for facts, option in ((covariates, "--covariates"), (roles, "--samples")):
        arguments += with_sheet(name, vectors, facts, option) if facts else []
    parsed = {"features": ids, "samples": vectors, "scale": scale, "platform": platform}
    results = results or [row(tree, sample, values) for sample, values in samples.items()]
    add(name, write(name, tree, **packing), arguments, parsed, results)


def by_hand(name, tree, samples, **options):
    """By sample: its values as given, the input that those come to or None, and its reason."""
    results = [row(tree, sample, *outcome) for sample, (_, *outcome) in samples.items()]
    valid(name, tree, {sample: own[0] for sample, own in samples.items()}, results, **options)


def scanned(name, tree, chip, scan, results):
    """A case that scores a binary CEL file."""
    kind, columns, rows = chip.values()
    header = f"Cols={columns}\nRows={rows}\nDatHeader= {kind}.1sq\n".encode()
    start = struct.pack("<6i", 64, 4, rows, columns, len(scan), len(header)) + header + bytes(24)
    cells = b"".join(struct.pack("<ffh", one, 1, 9) for one in scan)
    (FOLDER / "files" / f"{name}.CEL").write_bytes(start + cells)
    parsed = {"chip": chip, "samples": [parsed_sample(name, scan)], "platform": "test"}
    add(name, write(name, tree), [f"files/{name}.CEL"], parsed, results)


def invalid(name, code, tree=None, edit_text=lambda text: text, edit_file=None, **packing):
    path = write(name, tree or signature(4), edit_text, **packing)
    if edit_file:
        with h5py.File(FOLDER / path, "a") as file:
            edit_file(file)
    cases.append({"name": name, "file": path, "code": code})


def named(tree, *ids):
    """The signature with other IDs for its inputs."""
    return tree | {"input": tree["input"] | {"features": list(ids)}}


def fingerprint(**fields):
    """Of twelve features, which no sample can fail unless `fields` narrow its limits."""
    return {
        "positions": list(range(12)), "means": MEANS,
        "spreads": [0.5 + 0.05 * at for at in range(12)], "own_spreads": [0.3, *[0.5] * 11],
        "loadings": [[0.1, -0.1] * 6, [0.3, 0.2, -0.1] * 4], "tolerances": [99] * 12,
        "min_features": 8, "misfit": [0, 99], "contrast": [-9, 9],
        "score_means": [0], "score_spreads": [1],
    } | fields  # fmt: skip


MEANS = [3 + 0.03 * level for level in signature(12)["self_test"]["levels"]]
