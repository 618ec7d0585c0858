"""A cohort's raw values, with samples and features in order of ID.

The fixed order makes a signature independent of how the files were arranged.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from scorer.parts import Input, InputError, Mask
from sigfmt.data.limits import Declared
from sigfmt.data.matrix import SampleMatrix
from sigfmt.data.options import Protocol
from sigfmt.stats.target import MIN_GROUP_SIZE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    input: Input
    raw: SampleMatrix
    ids: Sequence[str]  # for each sample, that of its row in the sheet
    protocol: Protocol
    imputed: Mask | None = None  # for a table: the samples x inputs that had no value
    aliases: Collection[tuple[str, str]] = ()  # (feature, another ID for it)
    censored: Mask | None = None  # for Ct: the samples x inputs that were late or not detected
    limits: Sequence[Declared] = ()
    codesets: tuple[str, ...] = ()  # of its nCounter lanes
    made_up: bool = False  # if so, the values only stand in for data, and set no limit

    def __len__(self) -> int:
        return len(self.raw)

    def subset(self, samples: Sequence[int]) -> Self:
        return replace(
            self,
            raw=self.raw.subset(samples),
            ids=[self.ids[at] for at in samples],
            imputed=None if self.imputed is None else self.imputed[list(samples)],
            censored=None if self.censored is None else self.censored[list(samples)],
        )

    def without(self, reasons: Mapping[int, str]) -> Self:
        """Leave out samples, by position, and say why."""
        for at, reason in sorted(reasons.items()):
            log.warning("Left out %s: %s.", self.raw.names[at], reason)
        sound = [at for at in range(len(self)) if at not in reasons]
        if len(sound) < MIN_GROUP_SIZE:
            raise InputError(
                "too_few_samples", f"only {len(sound)} samples are sound; repeat the others"
            )
        return self.subset(sound) if reasons else self
