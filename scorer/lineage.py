"""Whether a child is what it says: its parent's weights and calls, on another platform."""

from dataclasses import fields

import numpy as np

from scorer.container.findings import Findings
from scorer.core.chain import Chain
from scorer.core.models import LinearModel, Model
from scorer.readers.lookup import first_places
from scorer.signature import Signature


def check_lineage(child: Signature, parent: Signature, findings: Findings) -> None:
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
        "decision": child.pipeline.decision == parent.pipeline.decision,
    }
    for name in ("link", "classes", "covariates", "times", "baseline", "names", "units"):
        same[f"model/{name}"] = getattr(own, name) == getattr(theirs, name)
    for part in (part for part, equal in same.items() if not equal):
        findings.add("parent_changed", f"/manifest/{part}", "this differs from the parent's")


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
