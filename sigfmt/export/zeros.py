"""Tells the scorer for which features a 0 is a measurement, and for which it stands for a gap."""

from dataclasses import replace

import numpy as np

from scorer.parts import Fingerprint, Model, TableInput, carried
from sigfmt.export.fingerprint import SELF_SUFFICIENT
from sigfmt.preprocessing.protocols import Normalised

MAX_ZEROS = 0.02  # of the samples; a few zeros in training are likelier to be gaps themselves


def with_zeros(fingerprint: Fingerprint, normalised: Normalised, model: Model) -> Fingerprint:
    """Stored only where the scorer's own guess is wrong, so that older scorers can read most."""
    dataset, positions, guess = normalised.dataset, fingerprint.positions, fingerprint.zero_is_gap
    if not isinstance(dataset.input, TableInput):
        return fingerprint
    zeros = dataset.raw.each(lambda sample: ~carried(normalised.steps, sample != 0)[positions])
    never = np.mean(list(zeros), axis=0) < MAX_ZEROS
    if len(dataset) < SELF_SUFFICIENT:  # a few samples may lack a zero by chance
        never &= guess
    weighted = np.isin(positions, model.effective)
    if np.array_equal(never[weighted], guess[weighted]):
        return fingerprint
    return replace(fingerprint, never_zero=(never & weighted).astype(np.uint8))
