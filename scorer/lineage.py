"""Whether a child is what it says: its parent's weights, for a new platform or new cut-offs."""

from dataclasses import fields, is_dataclass

import numpy as np

from scorer.container.findings import Findings
from scorer.core.chain import Chain
from scorer.core.models import LinearModel, Model
from scorer.readers.lookup import first_places
from scorer.signature import Signature


def check_lineage(child: Signature, parent: Signature, findings: Findings) -> list[str]:
    """What differs from the parent."""
    if (named := child.manifest["parent"]) != parent.digest:
        message = f"it names {named or 'no parent'}, but the given parent is {parent.digest}"
        findings.add("parent_mismatch", "/manifest/parent", message)
    own, theirs = child.pipeline.model, parent.pipeline.model
    order = [at for at in first_places(parent.features, child.features) if at >= 0]
    if isinstance(own, LinearModel) and isinstance(theirs, LinearModel):
        alike = np.array_equal(own.weights[:, order], theirs.weights)
    else:
        alike = order == sorted(order) and _rule(own) == _rule(theirs)
    same = {
        "model/weights": alike and len(order) == len(child.features) == len(parent.features),
    }
    for name in ("link", "classes", "covariates", "times", "baseline", "names", "units"):
        same[f"model/{name}"] = getattr(own, name) == getattr(theirs, name)
    for part in (part for part, equal in same.items() if not equal):
        findings.add("parent_changed", f"/manifest/{part}", "this differs from the parent's")
    changes = _changes(child, parent)
    if set(changes) & {"cut-offs", "calls"} and not set(changes) <= {"cut-offs", "calls", "limits"}:
        message = (
            f"the {', '.join(changes)} all differ from the parent's; each step needs its own child"
        )
        findings.add("parent_changed", "/manifest/decision", message)
    calls, classes = child.pipeline.decision.calls, own.classes
    if (
        "calls" in changes
        and calls
        and classes
        and (calls[0] == classes[-1] or calls[-1] == classes[0])
    ):
        findings.add("parent_changed", "/manifest/decision", "the calls are reversed")
    return changes


def _changes(child: Signature, parent: Signature) -> list[str]:
    def parts(signature: Signature) -> dict[str, object]:
        pipeline, model = signature.pipeline, signature.pipeline.model
        decisions = pipeline.decision, *pipeline.decision.further
        limits = pipeline.limits
        return {
            "offset": getattr(model, "offsets", None),
            "slope": getattr(model, "slope", None),
            "cohort's constants": _plain(getattr(model, "operations", None)),
            "platform": [
                signature.manifest["platform"],
                _plain([pipeline.input, pipeline.imputation, pipeline.steps, pipeline.features]),
                _plain([pipeline.fingerprint, pipeline.uncertainty, model.positions, limits.lane]),
            ],
            "cut-offs": [(one.rule, one.scores, one.cutoffs, one.ties) for one in decisions],
            "calls": [one.calls for one in decisions],
            "limits": _plain(limits),
        }

    own, theirs = parts(child), parts(parent)
    changes = [name for name in own if own[name] != theirs[name]]
    return [name for name in changes if name != "limits" or "platform" not in changes]


def _plain(value: object) -> object:
    """What `==` can compare."""
    if is_dataclass(value):
        return type(value), [_plain(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value


def _rule(model: Model) -> list[object]:
    """All of a chain but the numbers that it takes from a cohort."""
    if not isinstance(model, Chain):
        return []
    rule: list[object] = [model.results.tolist()]
    for one in model.operations:
        own = {field.name: np.array(getattr(one, field.name)).tolist() for field in fields(one)}
        if cohort := own.get("cohort"):
            del own["factors" if cohort == "sd" else "constants"]
        rule.append((one.kind, own))
    return rule
