"""Pairs the samples in the data with the IDs in a table of labels."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePath

from scorer.core import identifiers
from scorer.core.errors import InputError, some
from scorer.readers.names import sample_name
from scorer.readers.sample_sheet import listed_key, sample_key

log = logging.getLogger(__name__)

# No mean in a signature comes from fewer.
MIN_SAMPLES = 5


def pair_samples(
    names: Sequence[str], wanted: Collection[str], files: Sequence[object]
) -> dict[int, str]:
    """The wanted ID of each sample that has one, by the sample's position, in order of name."""
    ids = list(wanted)
    names = _told_apart(names, files, ids)
    found = identifiers.match(ids, names, listed_key, sample_key)
    if twins := [name for name, places in zip(ids, found, strict=True) if len(places) > 1]:
        raise InputError(
            "duplicate_sample", f"several samples have the ID {some(twins)}; keep one of each"
        )
    paired = {places[0]: name for name, places in zip(ids, found, strict=True) if places}
    if len(paired) < MIN_SAMPLES:
        raise InputError(
            "too_few_samples",
            f"only {len(paired)} samples match an ID like {some(ids, 3)}; the data names "
            f"{some(names, 3)}. Check the IDs and --id-column",
        )
    if left_out := [name for at, name in enumerate(names) if at not in paired]:
        log.info(
            "Left out %d of %d samples, which have no label or partner: %s.",
            len(left_out),
            len(names),
            some(left_out),
        )
    if len(paired) < len(ids):
        log.info(
            "%d samples of the other table are not in this data.",
            len(ids) - len(paired),
        )
    return dict(sorted(paired.items(), key=lambda pair: names[pair[0]]))


def _told_apart(names: Sequence[str], files: Sequence[object], ids: list[str]) -> list[str]:
    """Namesakes in different folders take the ID whose path ends theirs."""
    counts, distinct = Counter(names), list(names)
    for at, name in enumerate(names):
        if counts[name] > 1:
            own = f"{PurePath(str(files[at])).parent.as_posix()}/{name}"
            for other in ids:
                folder = PurePath(other.replace("\\", "/")).parent
                if folder.name and f"/{own}".endswith(f"/{folder.as_posix()}/{sample_name(other)}"):
                    distinct[at] = other
    return distinct
