"""Turns labels that are no table into one: a GEO series matrix's header, and a .cls file."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, takewhile

from scorer.core.errors import InputError
from scorer.readers.tables.delimited import Line, split

_CLS = re.compile(r"\s*(\d+)\s+(\d+)\s+1\s*|#numeric\s*")


def as_table(
    lines: Iterator[Line], title: str, order: Callable[[], Sequence[str]] | None
) -> Iterator[Line]:
    """A .cls file's one column gets the `title`, and its samples are the data's, in `order`."""
    start = list(islice(lines, 2))
    lines = chain(start, lines)
    if start and start[0][1].lstrip('"').startswith("!Series_"):
        rows = _of_series(lines)
    elif start[1:] and _CLS.fullmatch(start[0][1]) and start[1][1].startswith("#"):
        if order is None:
            raise _bad_cls("it names no samples, so it serves only beside one file of data")
        rows = _of_cls([text for _, text in lines], title, order())
    else:
        return lines
    quoted = (['"{}"'.format(cell.replace('"', '""')) for cell in row] for row in rows)
    return enumerate(map("\t".join, quoted), 1)


def _of_series(lines: Iterator[Line]) -> list[list[str]]:
    """A characteristic is a name, a colon and a value, and need not keep to one line."""
    columns: dict[str, dict[int, str]] = {"sample": {}}
    for _, text in takewhile(lambda line: "!series_matrix_table_begin" not in line[1], lines):
        mark, *cells = split(text, "\t")
        name = re.sub(r"^!Sample_|_ch1$", "", mark)
        for at, cell in enumerate(cells if mark.startswith("!Sample_") else ()):
            key, colon, value = cell.partition(":")
            if name.startswith("characteristics") and colon:
                columns.setdefault(key.strip(), {}).setdefault(at, value.strip())
            elif name in ("geo_accession", "title", "source_name", "description"):
                columns.setdefault("sample" if name == "geo_accession" else name, {}).setdefault(
                    at, cell
                )
    return [
        list(columns),
        *([own.get(at, "") for own in columns.values()] for at in columns["sample"]),
    ]


def _of_cls(lines: list[str], title: str, samples: Sequence[str]) -> list[list[str]]:
    names, labels = lines[1].lstrip("#").split(), " ".join(lines[2:]).split()
    if len(labels) != len(samples):
        raise _bad_cls(f"it has {len(labels)} labels, and the data {len(samples)} samples")
    used = list(dict.fromkeys(labels))
    if not lines[0].startswith("#") and not set(names).issuperset(used):
        # GSEA gives the names to the labels as they come, and GenePattern by their numbers.
        if len(used) != len(names) or (
            all(map(str.isdigit, used)) and used != sorted(used, key=int)
        ):
            raise _bad_cls("programs differ on which of its names belongs to which label")
        labels = [names[used.index(label)] for label in labels]
    return [["sample", title], *map(list, zip(samples, labels, strict=True))]


def _bad_cls(cause: str) -> InputError:
    return InputError("bad_labels", f"{cause}; give a table of sample IDs and labels")
