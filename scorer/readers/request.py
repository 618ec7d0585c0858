"""What a reader is told of a file, and the choice among its columns that follows."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scorer.core.errors import InputError, Message, some
from scorer.core.identifiers import loose
from scorer.core.inputs import Input
from scorer.core.samples import Samples
from scorer.core.scales import Scale

# By well and dye, which may be "" for any: the sample, and the target or "".
PlateLayout = Mapping[tuple[str, str], tuple[str, str]]


def well_key(name: str) -> str:
    """A1 and a01 are one well."""
    return re.sub(r"(?<![0-9])0+|\s", "", name).upper()


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. The IDs of either kind show which way round a table is."""

    features: Collection[str] = ()
    samples: Collection[str] = ()
    column: str | None = None
    scale: Scale | None = None
    whole: bool = False  # if not, a reader may leave out all but the given `features`
    layouts: Callable[[Path], PlateLayout] | None = None  # for qPCR plates
    file: Path | None = None  # the one that is being read

    @classmethod
    def for_input(cls, input_: Input, scale: Scale | None, column: str | None = None) -> Self:
        """What a signature uses of a file."""
        return cls(input_.known_ids, (), input_.column or column, scale or input_.scale)

    @property
    def layout(self) -> PlateLayout | None:
        return self.layouts(self.file) if self.layouts and self.file else None

    def asks_for(self, column: str) -> bool:
        return self.column is not None and loose(self.column) == column

    def require_chosen(self, samples: Samples) -> None:
        """Whoever names a column believes that the values are of that kind, which nothing shows."""
        if self.column is not None and samples.column is None:
            detail = Message("this data offers no choice of values; omit {column}")
            raise InputError("unused_option", detail, samples.file)

    def choose(self, columns: Mapping[str, Scale | None], what: str) -> str:
        """One of the value columns, given their scales: that asked for, or else of that scale."""
        fitting = [
            name
            for name, scale in columns.items()
            if (self.asks_for(name) if self.column else scale == self.scale is not None)
        ]
        if len(fitting) == 1 or (len(columns) == 1 and not self.column):
            return (fitting or list(columns))[0]
        detail = Message(
            "this {what} file offers {offered}{asked}; choose with {column}",
            what=what,
            offered=some(list(columns), 9),
            asked=f", but not {self.column}" if self.column else "",
        )
        raise InputError("ambiguous_column", detail)
