"""The learners. Each reduces to the scorer's one linear model."""

from scorer.errors import UsageError, some
from sigfmt.learners.base import Learner
from sigfmt.learners.pam import pam_candidates
from sigfmt.learners.svm import svm_candidates
from sigfmt.learners.zero_sum import zero_sum_candidates
from sigfmt.target import Target

_CLASSES = ("binomial", "multinomial")

LEARNERS = {
    "zero-sum": Learner(zero_sum_candidates, "lambda", ("gaussian", "binomial"), zero_sum=True),
    "pam": Learner(pam_candidates, "threshold", _CLASSES, by_errors=True),
    "svm": Learner(svm_candidates, "cost", _CLASSES, by_errors=True, tuned=False),
}


def learner_for(method: str, target: Target) -> Learner:
    if method not in LEARNERS:
        raise UsageError("unknown_method", f"{method!r} is none of {', '.join(LEARNERS)}")
    if target.family not in LEARNERS[method].families:
        able = [name for name, learner in LEARNERS.items() if target.family in learner.families]
        what = f"the classes {some(target.classes)}" if target.classes else "numbers"
        raise UsageError(
            "wrong_method", f"{method} cannot learn {what}; use --method {' or '.join(able)}"
        )
    return LEARNERS[method]
