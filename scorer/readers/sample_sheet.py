"""What is known of each sample beside its values, and the one join of that to the samples."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple, Self

from scorer.core.errors import InputError, UsageError, some
from scorer.core.identifiers import Way, loose, mangled, match_by
from scorer.readers.lookup import match
from scorer.readers.names import RAW_ENDING, run_names, sample_name
from scorer.readers.tables.numbers import NumberReader, is_missing, is_number, with_point
from scorer.readers.usage import blame

_UNIT = re.compile(r"(?<=\S)\s*[(\[]([^()\[\]]+)[)\]]\s*$")
# As cBioPortal and the TCGA write a missing value.
_NOT_AVAILABLE = re.compile(r"\[(not \w+|unknown|discrepancy|pending)\]", re.I)


class Cell(NamedTuple):
    line: int
    id: str
    text: str


class Join(NamedTuple):
    ids: list[str | None]  # for each sample, that of its row
    contested: dict[int, str]  # the samples that have none, since they or their row have a rival


@dataclass(frozen=True)
class SampleSheet:
    """A row a sample, such as its labels or covariates. `as_sheet` makes one."""

    source: str  # for messages
    ids: Sequence[str]  # distinct
    headings: Sequence[str] = ()
    cells: Callable[[int], Iterable[Cell]] = lambda _: ()  # of the column at a position
    saved_with: str | None = None  # a file's separator, which says something of its decimal mark
    exact: bool = False  # whether it is a workbook, whose numbers are no text
    row_numbers: bool = False  # whether the IDs may be only those that pandas made up, from 0

    @classmethod
    def of(cls, source: str, ids: Iterable[str]) -> Self:
        """With no columns: the samples of one table, to be found in another."""
        return cls(source, list(dict.fromkeys(ids)))

    def column(self, heading: str, *, numeric: bool = False) -> dict[str, str]:
        """The cells that are not missing, by ID. Numbers come with a decimal point.

        Unless the column is known to be `numeric`, 1,2 beside words is a word too.
        """
        with blame(self.source):
            cells = self.cells(find_column(self.headings, heading))
            present = [cell for cell in cells if cell.id and not _is_unknown(cell.text)]
            if numeric or (self.saved_with and all(is_number(cell.text) for cell in present)):
                present = self._with_points(present)
            texts: dict[str, str] = {}
            for _, name, text in present:
                if loose(first := texts.setdefault(name, text)) != loose(text):
                    raise InputError(
                        "conflicting_labels", f"{name} is both {first!r} and {text!r}; keep one"
                    )
        return texts

    def _with_points(self, cells: list[Cell]) -> list[Cell]:
        if self.saved_with:
            # A column may have too few cells to show that 2.390 is not 2390.
            numbers = NumberReader(
                self.saved_with, may_group=self.saved_with == ";", ungrouped=self.exact
            )
            for cell in cells:
                numbers.observe(cell.line, cell.text)
            numbers.finish("save the file with decimal points and no thousands separators")
        return [cell._replace(text=with_point(cell.text)) for cell in cells]

    def join(self, names: Sequence[str], files: Sequence[object]) -> Join:
        """One to one: no row serves two samples, and no sample has the choice of two rows.

        `names` must be all the samples of the run, and `files` says where each comes from.
        """
        joined = Join([None] * len(names), {})
        matches = match_by(self.ids, self._told_apart(names, files), _WAYS)
        for name, (how, positions) in zip(self.ids, matches, strict=True):
            if how == "ambiguous" or len(positions) > 1:
                joined.contested.update(dict.fromkeys(positions, name))
            elif positions:
                joined.ids[positions[0]] = name
        # Samples 1, 2, 3 would each take the next one's row. Row 0 may have been dropped.
        from_zero = self.row_numbers and any(joined.ids) and "0" not in names
        if from_zero and ("0" in self.ids or max(map(int, self.ids)) < len(names)):
            raise UsageError(
                "unmatched_labels",
                "the rows are only numbered, from 0, and the samples are not; put the samples' "
                "IDs in the index, and name it",
                self.source,
            )
        return joined

    def _told_apart(self, names: Sequence[str], files: Sequence[object]) -> list[str]:
        """Namesakes in different folders take the ID whose path ends theirs."""
        counts, distinct = Counter(names), list(names)
        paths: dict[str, list[str]] = {}
        for name in self.ids if len(counts) < len(names) else ():
            paths.setdefault(sample_name(name), []).append(name)
        for at, name in enumerate(names):
            for listed in paths.get(name, ()) if counts[name] > 1 else ():
                folder = PurePath(listed.replace("\\", "/")).parent
                own = PurePath(str(files[at])).parent.as_posix()
                if folder.name and f"/{own}".endswith(f"/{folder.as_posix()}"):
                    distinct[at] = listed
        return distinct


def _is_unknown(text: str) -> bool:
    return is_missing(text) or _NOT_AVAILABLE.fullmatch(text) is not None


def sample_key(name: str) -> str:
    """What spellings of one sample's ID share. A spreadsheet drops leading zeros."""
    name = loose(name)
    return name.lstrip("0") if name.isdigit() else name


def _listed_key(name: str) -> str:
    """A sheet may name a raw file with its folder and extensions. 1234/21A is no path."""
    is_path = RAW_ENDING.search(name) or not re.search(r"^\d+/|/\d[^/]*$", name)
    return sample_key(sample_name(name) if is_path else name)


def _in_r(name: str) -> list[str]:
    return [key for key in mangled(name) if key != loose(name)]


_WAYS: list[Way] = [
    ("spelling", lambda name: [_listed_key(name)], lambda name: [sample_key(name)]),
    ("file", lambda name: [sample_key(name)], lambda name: map(sample_key, run_names(name))),
    ("file", lambda name: map(sample_key, run_names(name)), lambda name: [sample_key(name)]),
    ("mangled", _in_r, lambda name: [loose(name)]),
    ("mangled", lambda name: [loose(name)], _in_r),
]


def without_unit(heading: str) -> str:
    """tau, of "tau (ng/L)" or "tau [ng/L]"."""
    return _UNIT.sub("", heading)


def _unit(heading: str) -> str | None:
    found = _UNIT.search(heading)
    return found and loose(found[1]).replace("\N{GREEK SMALL LETTER MU}", "u").replace(" ", "")


def find_column(header: Sequence[str], name: str) -> int:
    """A heading may leave the name's unit out, but not state another, or one that it lacks."""
    (found,) = match([name], header)
    if not found:
        (found,) = match([without_unit(name)], list(map(without_unit, header)))
    if not found:
        spaced = [re.sub(r"[\s_.]+", " ", without_unit(one)) for one in (name, *header)]
        (found,) = match(spaced[:1], spaced[1:])
    if len(found) != 1:
        how_many = "more than one" if found else "no"
        raise InputError(
            "unknown_column", f"there is {how_many} column {name!r}; choose from {some(header, 12)}"
        )
    needed, stated = map(_unit, (name, header[found[0]]))
    if stated not in (None, needed):
        cause = f"the column is {header[found[0]]!r}, and {name!r} is needed"
        raise InputError(
            "wrong_unit",
            f"{cause}; check that the values are in the signature's unit, and head them so",
        )
    return found[0]
