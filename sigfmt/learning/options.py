"""The options that say how to learn, and which of them go together."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from scorer.parts import Message, UsageError
from scorer.readers import FilePath, refuse_unused
from sigfmt.data.labels import Outcomes
from sigfmt.learning.learners.base import Learner


class LearningOptions(TypedDict, total=False):
    """
    method : "zero-sum", "lasso", "filtered-ols", "pam" or "svm", default "zero-sum"
        The learner.
    penalty : float
        Lambda, or PAM's threshold. By default cross-validation chooses it.
    rule : "min" or "1se", default "min"
        The best model, or the smallest that is about as good.
    alpha : float, default 1
        From 0, for ridge, to 1, for the lasso.
    penalty_factors : path, or mapping of features to factors
        Features that are not listed have 1.
    panel : path, or IDs
        The only features that may get weight.
    max_features : int
        The largest panel.
    threshold : float
        Smaller weights are dropped, and the rest fitted again.
    times : floats
        For survival: when to give it. By default the quartiles of the event times.
    sensitivity, specificity : float
        Choose the cut-offs on held-out scores. Both together leave a grey zone between them.
    seed : int, default 0
        Decides the folds. None draws one.
    """

    method: str
    penalty: float | None
    rule: str
    alpha: float
    penalty_factors: FilePath | Mapping[str, float] | None
    panel: FilePath | Iterable[str] | None
    max_features: int | None
    threshold: float | None
    times: Sequence[float] | None
    sensitivity: float | None
    specificity: float | None
    seed: int | None


def require_effect(
    options: LearningOptions, learner: Learner, outcomes: Outcomes, *, paired: bool
) -> None:
    """Refuse the options that this learner and these labels would leave without effect."""
    reweighted = outcomes.target.weights is not None or options.get("penalty_factors") is not None
    shaped = options.get("alpha", 1) != 1 or outcomes.covariates.covariates or paired
    if learner.penalty is None and (reweighted or shaped):
        detail = Message(
            "{alpha}, {penalty_factors}, {covariates}, {weights}, {balance} and {paired} need "
            "zero-sum or lasso as {method}"
        )
        raise UsageError("wrong_method", detail)
    if outcomes.target.family != "cox":
        refuse_unused(Message("without {event}"), times=options.get("times"))
    if options.get("penalty") is not None or not learner.tuned:
        refuse_unused("where no setting is chosen", rule=options.get("rule", "min") != "min")
    if isinstance(outcomes.folds, Sequence):
        refuse_unused("where the folds are given", seed=options.get("seed") or None)
