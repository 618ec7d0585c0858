"""Picks the samples that have a row in a sheet, and says which do not."""

import logging
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from scorer.parts import InputError, Message, some
from scorer.readers import SampleSheet
from sigfmt.stats.target import MIN_GROUP_SIZE

log = logging.getLogger(__name__)


class Wanted(NamedTuple):
    """The rows of a sheet whose samples are to be used. Its other rows still keep theirs."""

    sheet: SampleSheet
    ids: Collection[str]

    @classmethod
    def all_of(cls, ids: Iterable[str]) -> Self:
        sheet = SampleSheet.of("the other table", ids)
        return cls(sheet, set(sheet.ids))

    def among(self, names: Sequence[str], files: Sequence[object]) -> dict[int, str]:
        """The ID of each wanted sample, by the sample's position, in order of name."""
        joined = self.sheet.join(names, files)
        if twins := sorted({name for name in joined.contested.values() if name in self.ids}):
            raise InputError(
                "duplicate_sample",
                f"several samples or rows could be {some(twins)}; keep one of each",
            )
        chosen = {at: name for at, name in enumerate(joined.ids) if name and name in self.ids}
        if len(chosen) < MIN_GROUP_SIZE:
            detail = Message(
                "only {count} samples match an ID like {ids}; the data names {names}. Check the "
                "IDs and {id_column}",
                count=len(chosen),
                ids=some(self.sheet.ids, 3),
                names=some(names, 3),
            )
            raise InputError("too_few_samples", detail)
        if left_out := [name for at, name in enumerate(names) if at not in chosen]:
            counts = f"{len(left_out)} of {len(names)} samples"
            log.info("Left out %s, which have no label or partner: %s.", counts, some(left_out))
        if absent := len(self.ids) - len(chosen):
            log.info("%d samples of the other table are not in this data.", absent)
        return dict(sorted(chosen.items(), key=lambda pair: (names[pair[0]], pair[1])))
