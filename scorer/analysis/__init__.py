"""What can be said of a signature without any data. None of it decides a call."""

from scorer.analysis.invariance import is_shift_invariant
from scorer.analysis.words import formula

__all__ = ["formula", "is_shift_invariant"]
