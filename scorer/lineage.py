"""Whether a child is what it says: its parent's weights and calls, on another platform."""

import numpy as np

from scorer.container.findings import Findings
from scorer.core.models import as_linear
from scorer.readers.lookup import first_places
from scorer.signature import Signature


def check_lineage(child: Signature, parent: Signature, findings: Findings) -> None:
    if (named := child.manifest["parent"]) != parent.digest:
        message = f"it names {named or 'no parent'}, but the given parent is {parent.digest}"
        findings.add("parent_mismatch", "/manifest/parent", message)
    own, theirs = as_linear(child.pipeline.model), as_linear(parent.pipeline.model)
    order = [at for at in first_places(parent.features, child.features) if at >= 0]
    same = {
        "model/weights": len(order) == len(child.features)
        and np.array_equal(own.weights[:, order], theirs.weights),
        "decision": child.pipeline.decision == parent.pipeline.decision,
    }
    for name in ("link", "classes", "covariates", "times", "baseline"):
        same[f"model/{name}"] = getattr(own, name) == getattr(theirs, name)
    for part in (part for part, equal in same.items() if not equal):
        findings.add("parent_changed", f"/manifest/{part}", "this differs from the parent's")
