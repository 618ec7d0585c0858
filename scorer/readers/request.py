"""What a reader is told of a file, and the choice among its columns that follows."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypedDict

from scorer.core.errors import InputError, Message, some
from scorer.core.inputs import Input
from scorer.core.samples import Samples
from scorer.core.scales import Scale
from scorer.readers.tables.headings import heading

# By well and dye, which may be "" for any: the sample, and the target or "".
PlateLayout = Mapping[tuple[str, str], tuple[str, str]]


def well_key(name: str) -> str:
    """A1 and a01 are one well."""
    return re.sub(r"(?<![0-9])0+|\s", "", name).upper()


class TableOptions(TypedDict, total=False):
    """
    feature_column, sample_column : str
        In a file: the heading, or number, of the column with those IDs. Both give a long table.
    sheet : str
        The sheet of a workbook.
    decimal : "point" or "comma"
        The decimal mark, where the numbers do not show it. The other then groups thousands.
    """

    feature_column: str | None
    sample_column: str | None
    sheet: str | None
    decimal: str | None


def table_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are given among any others."""
    return {
        key: options[key] for key in TableOptions.__annotations__ if options.get(key) is not None
    }


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. The IDs of either kind show which way round a table is."""

    features: Collection[str] = ()
    samples: Collection[str] = ()
    column: str | None = None
    scale: Scale | None = None
    whole: bool = False  # if not, a reader may leave out all but the given `features`
    stored: str | None = None  # the column that the signature was made on
    feature_column: str | None = None
    sample_column: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    layouts: Callable[[Path], PlateLayout] | None = None  # for qPCR plates
    file: Path | None = None  # the one that is being read

    @classmethod
    def for_input(
        cls, input_: Input, scale: Scale | None, column: str | None = None, **table: Any
    ) -> Self:
        """What a signature uses of a file."""
        ids = (*input_.features, *(input_.alias_features or ()))
        return cls(ids, (), column, scale or input_.scale, stored=input_.column, **table)

    @property
    def layout(self) -> PlateLayout | None:
        return self.layouts(self.file) if self.layouts and self.file else None

    def asks_for(self, column: str) -> bool:
        return self.column is not None and heading(self.column) == heading(column)

    def require_chosen(self, samples: Samples) -> None:
        """Whoever names a column believes that the values are of that kind, which nothing shows."""
        if (
            self.column is not None
            and samples.column is None
            and not self.asks_for(self.stored or "")
        ):
            detail = Message("this data offers no choice of values; omit {column}")
            raise InputError("unused_option", detail, samples.file)

    def choose(
        self,
        columns: Mapping[str, Scale | None],
        what: str,
        titles: Mapping[str, str] | None = None,
    ) -> str:
        """One of the value columns, given their scales. It may be asked for by its title too."""
        wanted = self.column or self.stored
        fitting = [
            name
            for name in columns
            if wanted
            and heading(wanted) in (heading(name), heading((titles or {}).get(name, name)))
        ]
        # Counts are counts in any program, but a TPM is no FPKM.
        if not fitting and not self.column and (not wanted or (self.scale and self.scale.counts)):
            fitting = [name for name, scale in columns.items() if scale == self.scale is not None]
        if (
            not fitting
            and not self.column
            and len(columns) == 1
            and not (wanted and any(columns.values()))
        ):
            fitting = list(columns)
        if len(fitting) == 1:
            return fitting[0]
        made_on = "" if self.column else ", which the signature was made on"
        detail = Message(
            "this {what} offers {offered}{asked}; choose with {column}",
            what=what,
            offered=some(list(columns), 12),
            asked=f", but not {wanted}{made_on}" if wanted else "",
        )
        raise InputError("ambiguous_column", detail)
