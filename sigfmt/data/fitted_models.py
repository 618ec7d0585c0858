"""Takes the weights of a fitted scikit-learn model, and holds them to its own predictions."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scorer.parts import Floats, LinearModel, Message, UsageError, sums_to_zero
from sigfmt.data.weights import Weights

PROBES = 60
# Relative to the terms of a score. Models that were fitted in single precision need this much.
TOLERANCE = 1e-6


def column_names(estimator: Any, features: Sequence[str] | None, count: int) -> tuple[str, ...]:
    """The IDs of a fit's columns: its own, or else those given."""
    own = getattr(estimator, "feature_names_in_", None)
    names = tuple(map(str, (() if own is None else own) if features is None else features))
    if own is not None and names != tuple(own):
        raise UsageError("features_twice", Message("the fit names its features; omit {features}"))
    if len(names) != count:
        detail = Message("features match by ID; pass {features}, one a column")
        raise UsageError("no_feature_ids", detail)
    return names


def weights_of(estimator: Any, features: Sequence[str] | None) -> Weights:
    """`coef_` says little by itself: a model may centre its input, or bend its output."""
    kind, classes = type(estimator).__name__, tuple(map(str, getattr(estimator, "classes_", ())))
    stored = estimator.coef_
    weights = np.atleast_2d(stored.toarray() if hasattr(stored, "toarray") else stored).astype(
        float
    )
    pairwise = len(classes) > 2 and hasattr(estimator, "support_")
    if pairwise or len(weights) != (len(classes) if len(classes) > 2 else 1):
        raise _unlike(kind, "has no single score a class")
    names = column_names(estimator, features, weights.shape[1])

    method = "decision_function" if hasattr(estimator, "decision_function") else "predict"
    offsets = _asked(estimator, method, np.zeros((1, len(names)))).astype(float).ravel()
    if offsets.shape != weights.shape[:1] or not np.isfinite([*offsets, *weights.flat]).all():
        raise _unlike(kind, "has no single, finite score a class")
    used = np.flatnonzero(weights.any(axis=0))
    model = LinearModel(
        used, weights[:, used], tuple(offsets.tolist()), "identity", classes, sums_to_zero(weights)
    )
    probes = _probes(weights, offsets)
    scores, theirs = model.scores(probes), _asked(estimator, method, probes).astype(float)
    sizes = np.abs(probes) @ np.abs(weights).T + np.abs(offsets)
    if not (np.abs(scores - theirs) <= TOLERANCE * sizes).all():
        raise _unlike(kind, f"gives other scores by its {method} than by its weights")
    if classes:
        likeliest = scores.argmax(axis=1) if len(classes) > 2 else 1 * (scores[:, 0] > 0)
        if list(map(str, _asked(estimator, "predict", probes).flat)) != [
            classes[at] for at in likeliest
        ]:
            raise _unlike(kind, "predicts other classes than its scores do")
    if classes and hasattr(estimator, "predict_proba"):
        # Probabilities by any other rule are left behind, and the scores and calls go without.
        linked = replace(model, link="softmax" if len(classes) > 2 else "logistic")
        own = _asked(estimator, "predict_proba", probes)
        if np.allclose(linked.probabilities(scores), own, rtol=0, atol=TOLERANCE * sizes.max()):
            model = linked
    return Weights(names, model, f"scikit-learn's {kind}")


def _probes(weights: Floats, offsets: Floats) -> Floats:
    """Made-up samples. Half are moved to where the call turns, so that a shifted cut-off shows."""
    random = np.random.default_rng(0)
    probes = random.normal(4, 4, (PROBES, weights.shape[1]))
    near = probes[::2]
    wanted = (
        random.normal(size=(len(near), len(weights))) * np.geomspace(0.01, 3, len(near))[:, None]
    )
    near += (wanted - offsets - near @ weights.T) @ np.linalg.pinv(weights, 1e-6).T
    return probes


def _asked(estimator: Any, method: str, probes: Floats) -> Any:
    """What one of its methods gives, as probes x outputs."""
    try:
        # A model that was fitted to a DataFrame warns of a matrix.
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(getattr(estimator, method)(probes)).reshape(len(probes), -1)
    except Exception as error:  # anybody's class may have `coef_`
        raise _unlike(type(estimator).__name__, f"fails to {method} ({error!s:.80})") from None


def _unlike(kind: str, fault: str) -> UsageError:
    return UsageError("bad_weights", f"this {kind} {fault}; fit a plain linear model")
