"""Signatures as a released version wrote them, with their inputs and results.

The files here never change. For a new learner, step or format version, add cases to `keep.py`
and run `python -m tests.released.keep`, which writes only those that are absent.
"""
