"""Builds a signature's parts from its manifest and arrays, and checks that they fit together."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.container.findings import DAMAGED, Findings
from scorer.container.selftest import SelfTest
from scorer.core.chain import Chain
from scorer.core.decision import Decision, Uncertainty
from scorer.core.fingerprint import Fingerprint
from scorer.core.imputation import Imputation
from scorer.core.inputs import ChipInput, TableInput
from scorer.core.limits import InputLimits
from scorer.core.models import LinearModel, Model
from scorer.core.pipeline import Pipeline
from scorer.core.steps import STEPS
from scorer.core.store import ArrayStore, Json, frozen, require

_KINDS: tuple[type[Model], ...] = (LinearModel, Chain)
MODELS = {(model.kind, model.version): model for model in _KINDS}


def describe(array: NDArray[Any]) -> Json:
    """An array's entry in the manifest."""
    digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return {"type": array.dtype.name, "shape": list(array.shape), "sha256": digest}


def decode(manifest: Json, arrays: Mapping[str, NDArray[Any]]) -> tuple[Pipeline, SelfTest]:
    """`manifest` is valid under the schema. The error names every defect that can be seen."""
    findings, store = Findings(), ArrayStore(arrays)
    _check_arrays(manifest["arrays"], arrays, findings)
    pipeline = _pipeline(manifest, store, findings)
    with findings.at("/manifest/training"):
        if curve := (manifest["training"] or {}).get("curve"):
            store.floats(curve, None, 3)
    with findings.at("/manifest/self_test"):
        self_test = SelfTest.read(manifest["self_test"], store, pipeline)
    for name in () if findings.found else sorted(store.unused):
        findings.add("inconsistent", f"/arrays/{name}", "the manifest does not use this")
    findings.settle()
    return pipeline, self_test


def _check_arrays(entries: Json, arrays: Mapping[str, NDArray[Any]], findings: Findings) -> None:
    for name in sorted(entries.keys() | arrays.keys()):
        where, entry, array = f"/arrays/{name}", entries.get(name), arrays.get(name)
        if entry is None or array is None or entry | describe(array) != entry:
            findings.add("array_mismatch", where, f"this is not as the manifest has it: {DAMAGED}")
        elif not np.isfinite(array).all():
            findings.add("not_finite", where, "this holds NaN or infinity")
        elif ("axes" in entry) != (array.ndim > 1):
            findings.add("inconsistent", where, "a matrix names its axes, and a vector does not")
    for array in arrays.values():
        array.flags.writeable = False


def _pipeline(manifest: Json, store: ArrayStore, findings: Findings) -> Pipeline:
    imputation = fingerprint = uncertainty = None
    scores, steps = len(manifest["model"].get("offsets") or manifest["model"]["names"]), []
    with findings.at("/manifest/decision"):
        decision = Decision.read(manifest["decision"], scores)
    with findings.at("/manifest/uncertainty"):
        uncertainty = manifest["uncertainty"] and Uncertainty(**frozen(manifest["uncertainty"]))
        require(not uncertainty or len(uncertainty.errors) == scores, "one error a score")
    with findings.at("/manifest/features"):
        features = store.ids(manifest["features"])
        with findings.at("/manifest/model"):
            entry = manifest["model"]
            model = MODELS[entry["kind"], entry["version"]].read(entry, store, len(features))
        with findings.at("/manifest/fingerprint"):
            if entry := manifest["fingerprint"]:
                fingerprint = Fingerprint.read(entry, store, len(features), scores)
    with findings.at("/manifest/input"):
        entry = manifest["input"]
        input_ = (ChipInput if entry["kind"] == ChipInput.kind else TableInput).read(entry, store)
        size, scale = len(input_), input_.scale
        with findings.at("/manifest/checks"):
            limits = InputLimits.read(manifest["checks"], store, size)
        with findings.at("/manifest/gaps"):
            imputation = manifest["gaps"] and Imputation.read(manifest["gaps"], store, size, scale)
        for at, entry in enumerate(manifest["steps"]):
            with findings.at(f"/manifest/steps/{at}"):
                steps.append(STEPS[entry["kind"], entry["version"]].read(entry, store, size))
                logs = sum(step.kind in ("log", "vsn") for step in steps)
                require(logs + scale.additive <= 1, "no logarithm is taken of logarithms")
            if len(steps) <= at:
                break  # what the later steps take is now unknown
            size = steps[-1].outputs(size)
    findings.settle()
    with findings.at("/manifest/features"):
        require(len(features) == size, f"each of the steps' {size} outputs has one ID")
    with findings.at("/manifest/checks"):
        named = {limit.of for limit in limits.declared if limit.of.startswith("score_")}
        require(named <= set(model.score_names), "a limit names one of the model's scores")
    findings.settle()
    parts = input_, imputation, tuple(steps), features, limits, fingerprint, model, decision
    return Pipeline(*parts, uncertainty)
