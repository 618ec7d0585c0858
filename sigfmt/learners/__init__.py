"""The learners. Each reduces to the scorer's one linear model."""

from sigfmt.learners.base import Learner
from sigfmt.learners.zero_sum import zero_sum_candidates

LEARNERS = {"zero-sum": Learner("lambda", True, zero_sum_candidates)}
