"""Names the formats that people give, and that no reader here takes."""

import re

from scorer.core.errors import InputError

_TABLE = "export its values as a TSV or CSV table"
_UNPACK = "unpack it, or pack it with gzip"
# How it begins, what it is, and the way forward.
_FORMATS = (
    (rb"PAR1(?![\w\t,; -])", "a Parquet file", _TABLE),
    (rb"ARROW1\0|FEA1\0", "an Arrow or Feather file", _TABLE),
    (
        rb"\^(SAMPLE|SERIES|PLATFORM|DATASET|DATABASE) ?=",
        "a GEO SOFT file",
        "give the series matrix",
    ),
    (rb"\^HEADER|!Checksum\t", "a SomaScan ADAT file", "export its RFU values as a table"),
    (
        rb"\s*\{.*Biological Observation Matrix",
        "a BIOM file",
        "convert it to TSV with `biom convert`",
    ),
    (rb"X\n\0\0\0|RD[AX][23]\n", "one of R's own files", "save its values with write.csv"),
    (rb"%%MatrixMarket", "a Matrix Market file", "give it with its IDs, as AnnData or a table"),
    (
        rb"BAM\x01|CRAM[\x01-\x04]|@\S[^\n]*\n[ACGTN]{20,}\r?\n\+",
        "a file of reads",
        "count them, as with salmon",
    ),
    (rb"IDAT[\x01-\x09]\0", "an Illumina IDAT file", "export normalised values as a table"),
    (rb"%PDF-", "a PDF", "give the table that it was made from"),
    (rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a", "a compressed file", _UNPACK),
    (rb".{257}ustar", "a tar archive with no CEL or RCC files to be read in place", "unpack it"),
)


def foreign(what: str, remedy: str = _TABLE) -> InputError:
    return InputError("unsupported_format", f"this is {what}; {remedy}")


def not_expression() -> InputError:
    return InputError(
        "not_expression", "this is a genotyping run; give the results of a gene expression run"
    )


def require_native(start: bytes) -> None:
    for pattern, what, remedy in _FORMATS:
        if re.match(pattern, start, re.S):
            raise foreign(what, remedy)
