"""Tables with a row for each sample and feature: how to tell one, and how to widen it."""

import logging
import shlex
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scorer.core.errors import InputError, Message, some
from scorer.core.scales import COUNTS
from scorer.readers.lookup import KnownIds
from scorer.readers.request import Request
from scorer.readers.tables.columns import scale_of
from scorer.readers.tables.delimited import Delimited, Line
from scorer.readers.tables.headings import ANNOTATION, FEATURE, MELTED, SAMPLE, heading, quantity_in
from scorer.readers.tables.numbers import (
    NumberReader,
    is_missing,
    is_number,
    is_value,
    picked,
    to_number,
)

log = logging.getLogger(__name__)

MAX_COLUMNS = 200
JUDGED_ROWS = 10_000


class Record(NamedTuple):
    line: int
    feature: str
    sample: str
    value: str
    part: Hashable = None  # if a feature's parts add up, which one this is


def long_columns(
    table: Delimited, request: Request, known: KnownIds
) -> tuple[int, int, int] | None:
    """Those of the features, the samples and the values; or None if the table is wide."""
    stated = [one and [table.place(one)] for one in (request.feature_column, request.sample_column)]
    headings = list(map(heading, table.header))
    if not all(stated) and (len(headings) > MAX_COLUMNS or known.count(table.header) > 1):
        return None
    melted = [at for at, one in enumerate(headings) if MELTED.fullmatch(one)]
    samples = (
        stated[1] or [at for at, one in enumerate(headings) if SAMPLE.fullmatch(one)] or melted
    )
    if not samples:
        return None
    columns = table.columns_ahead(JUDGED_ROWS, 2**22)
    hits = [
        known.count(cells) if FEATURE.fullmatch(one) or not all(map(is_value, cells[:20])) else 0
        for one, cells in zip(headings, columns, strict=True)
    ]
    features = (
        stated[0] or [at for at, one in enumerate(headings) if FEATURE.fullmatch(one)] or melted
    )
    if not stated[0] and request.features and any(hits):
        features = _best(range(len(hits)), hits, columns)
        if features[1:]:  # a file in order of features may show the difference only later
            later = table.columns_ahead(50 * JUDGED_ROWS, 2**25)
            features = _best(features, [known.count(cells) for cells in later], later)
        samples = [at for at in samples if at not in features or at not in melted]
    if not stated[1] and not request.features and any(hits[at] for at in samples):
        samples = _best(samples, hits, columns)
    features = [at for at in features if at not in samples]
    samples.sort(key=lambda at: ("sample" not in headings[at], -len(set(columns[at]))))
    if not samples or (
        not all(stated) and not any(_is_long(columns[at], columns[samples[0]]) for at in features)
    ):
        return None
    numeric = [
        at
        for at, cells in enumerate(columns)
        if at not in (*features, *samples)
        and any(map(is_number, cells[:200]))
        and not ANNOTATION.fullmatch(headings[at])
    ]
    quantities = {at: quantity_in(table.header[at])[0] for at in numeric}
    if request.scale and not request.scale.counts:
        numeric = [at for at in numeric if scale_of(quantities[at]) != COUNTS] or numeric
    values = [at for at in numeric if quantities[at]] or numeric
    values = [at for at in values if heading(request.stored or "") == headings[at]] or values
    if request.column is not None:
        values = [table.place(request.column)]
    choices = features, [at for at in samples if "sample" in headings[at]] or samples, values
    if not values:
        raise InputError("no_data", "no column of this long table holds numbers; check the export")
    if any(len(one) > 1 for one in choices):
        raise _ambiguous([[table.header[at] for at in one] for one in choices])
    feature, sample, value = (one[0] for one in choices)
    if not all(stated) and headings[value] != "value":
        names = (table.header[at] for at in (feature, sample, value))
        log.info("Taking the features from %r, the samples from %r and the values from %r.", *names)
    return feature, sample, value


def _is_long(features: Sequence[str], samples: Sequence[str]) -> bool:
    """Counts repeat as IDs do, but the features beside them do not."""
    count, rows = len(set(samples)), len(samples)
    if all(map(is_value, samples)):
        return count * len(set(features)) <= 2 * rows and set(samples) != {"0"}
    return count < rows or len(set(features)) == 1


def _best(among: Iterable[int], hits: list[int], columns: list[tuple[str, ...]]) -> list[int]:
    """Those with the most known IDs. Two with the same cells are one choice."""
    most = max(hits[at] for at in among)
    return list({columns[at]: at for at in among if hits[at] == most}.values())


def _ambiguous(choices: list[list[str]]) -> InputError:
    kinds = zip(("features", "samples", "values"), choices, strict=True)
    feature, sample, value = (shlex.quote(one[0]) for one in choices)
    detail = Message(
        "this is a long table, and {doubts}; say which, as with {feature_column} {feature} "
        "{sample_column} {sample} {column} {value}",
        doubts=", and ".join(
            f"the {what} could be in {some(own, 8)}" for what, own in kinds if own[1:]
        ),
        feature=feature,
        sample=sample,
        value=value,
    )
    return InputError("ambiguous_column", detail)


def widened(
    records: Iterable[Record], wanted: KnownIds | None, numbers: NumberReader | None
) -> tuple[list[str], Iterator[Line]]:
    """The samples, and a line a feature. Given `numbers` to read by, parts are summed."""
    features: dict[str, tuple[int, dict[str, dict[Hashable, str]] | None]] = {}
    samples: dict[str, None] = {}
    for line, feature, sample, value, part in records:
        samples[sample] = None
        if feature not in features:
            features[feature] = line, {} if wanted is None or feature in wanted else None
        if (values := features[feature][1]) is not None and not is_missing(value):
            values.setdefault(sample, {})[line if part is None else (part, value)] = value
            if numbers:
                numbers.observe(line, value)
    if numbers:
        numbers.finish()
    if "" in samples:
        raise InputError("no_sample_id", "a row has values but no sample ID; name the sample")

    def rows() -> Iterator[Line]:
        every = list(range(len(samples) + 1))
        for feature, (line, values) in features.items():
            own = [list((values or {}).get(sample, {}).values()) for sample in samples]
            for cells in [list(map(_total, own))] if numbers else _repeats(own, feature, line):
                yield line, picked([feature, *cells], every)

    return list(samples), rows()


def _total(texts: list[str]) -> str:
    strays = [text for text in texts if not is_number(text)]
    return strays[0] if strays else f"{sum(sorted(map(to_number, texts))):.16e}" * bool(texts)


def _repeats(values: list[list[str]], feature: str, line: int) -> Iterable[Sequence[str]]:
    """One row, unless the feature was measured several times in each sample, as on two panels."""
    if all(len(set(own)) < 2 for own in values):
        return [[own[0] if own else "" for own in values]]
    if len(counts := {len(own) for own in values if own}) > 1:
        detail = Message(
            "{feature} (line {line}) has several values in some samples only; keep one, or choose "
            "other columns with {feature_column}, {sample_column} and {column}",
            feature=feature,
            line=line,
        )
        raise InputError("duplicate_feature", detail)
    return zip(*(own or [""] * max(counts) for own in values), strict=True)
