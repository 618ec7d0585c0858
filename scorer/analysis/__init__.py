"""What can be said of a signature without any data. None of it decides a call."""

from scorer.analysis.invariance import ROUNDING, is_shift_invariant
from scorer.analysis.words import formula

__all__ = ["ROUNDING", "formula", "is_shift_invariant"]
