"""The learners. Each reduces to the scorer's one linear model."""

from functools import partial

from scorer.parts import Floats, Indices, Message, UsageError, some
from sigfmt.learning.learners.base import Learner
from sigfmt.learning.learners.filtered_ols import filtered_ols_candidates
from sigfmt.learning.learners.pam import pam_candidates
from sigfmt.learning.learners.penalised import penalised_candidates
from sigfmt.learning.learners.svm import svm_candidates
from sigfmt.solver.homotopy import Penalty
from sigfmt.solver.losses import LOSSES
from sigfmt.stats.target import Target

_CLASSES = ("binomial", "multinomial")


def penalised(penalty: Penalty, noise: tuple[Indices, Floats, float] | None = None) -> Learner:
    candidates = partial(penalised_candidates, penalty=penalty, noise=noise)
    return Learner(candidates, "lambda", tuple(LOSSES), penalty)


LEARNERS = {
    "zero-sum": penalised(Penalty()),
    "lasso": penalised(Penalty(tied=False)),
    "filtered-ols": Learner(filtered_ols_candidates, "size", ("gaussian",)),
    "pam": Learner(pam_candidates, "threshold", _CLASSES, by_errors=True),
    "svm": Learner(svm_candidates, "cost", _CLASSES, by_errors=True, tuned=False),
}


def learner_for(method: str, target: Target) -> Learner:
    if method not in LEARNERS:
        raise UsageError("unknown_method", f"{method!r} is none of {', '.join(LEARNERS)}")
    if target.family not in LEARNERS[method].families:
        able = [name for name, learner in LEARNERS.items() if target.family in learner.families]
        what = (
            f"the classes {some(target.classes)}"
            if target.classes
            else f"the {target.family} family"
        )
        raise UsageError(
            "wrong_method",
            Message(
                "{name} cannot learn {what}; for {method}, choose {able}",
                name=method,
                what=what,
                able=" or ".join(able),
            ),
        )
    return LEARNERS[method]
