"""For the work that needs a weight for each feature, which not every model has."""

from scorer.core.errors import UsageError
from scorer.core.models import LinearModel, Model


def as_linear(model: Model) -> LinearModel:
    if not isinstance(model, LinearModel):
        raise UsageError("no_weights", f"this needs weights, and a {model.kind} model has none")
    return model
