"""Turns files and objects into `Samples` and a `SampleSheet`. No reader decides a call."""

from typing import TYPE_CHECKING

from scorer.runtime.exports import on_demand

if TYPE_CHECKING:
    from scorer.readers.binary import damaged
    from scorer.readers.blocks import BLOCK_VALUES, blocks_of
    from scorer.readers.files import FilePath, as_paths, read_samples
    from scorer.readers.lookup import explain_mismatch, first_places, match, matched
    from scorer.readers.maps import read_pairs
    from scorer.readers.memory import Data, as_data, as_samples, ids_or_sheet, names_features
    from scorer.readers.names import sample_name
    from scorer.readers.rcc import without_factor
    from scorer.readers.request import Request, TableOptions, table_options
    from scorer.readers.roles import roles_of
    from scorer.readers.roster import Names, entries_of
    from scorer.readers.run_sheet import RunSheet
    from scorer.readers.sample_sheet import SampleSheet, without_unit
    from scorer.readers.sheet_sources import as_sheet, is_table
    from scorer.readers.streams import Stream, numbered_lines, open_bytes
    from scorer.readers.tables.delimited import open_lines, open_table, table_lines
    from scorer.readers.tables.numbers import is_missing, to_number, with_point
    from scorer.readers.usage import blame, refuse_unused, require_no_error, scale_named
else:
    __getattr__ = on_demand(
        __name__, "usage", "request", "lookup", "blocks", "files", "memory", "binary", "streams",
        "sample_sheet", "sheet_sources", "tables.delimited", "tables.numbers", "maps", "roster",
        "rcc", "run_sheet",
    )  # fmt: skip

__all__ = [
    "BLOCK_VALUES", "Data", "FilePath", "Names", "Request", "RunSheet", "SampleSheet", "Stream",
    "TableOptions", "as_data", "as_paths", "as_samples", "as_sheet", "blame", "blocks_of",
    "damaged", "entries_of", "explain_mismatch", "first_places", "ids_or_sheet", "is_missing",
    "is_table", "match", "matched", "names_features", "numbered_lines", "open_bytes", "open_lines",
    "open_table", "read_pairs", "read_samples", "refuse_unused", "require_no_error", "roles_of",
    "sample_name", "scale_named", "table_lines", "table_options", "to_number", "with_point",
    "without_factor", "without_unit",
]  # fmt: skip
