"""What can be said of a signature without any data. None of it decides a call."""

from scorer.analysis.figures import FIGURES, figure_lines, is_main, stored_figures
from scorer.analysis.invariance import ROUNDING, is_shift_invariant
from scorer.analysis.words import formula

__all__ = [
    "FIGURES", "ROUNDING", "figure_lines", "formula", "is_main", "is_shift_invariant",
    "stored_figures",
]  # fmt: skip
