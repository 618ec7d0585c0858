"""Excel and AnnData files, through their usual libraries, which the `formats` extra installs."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from scorer.errors import InputError, SigError
from scorer.identifiers import stems
from scorer.readers.streams import Stream
from scorer.samples import MAX_VALUES, Request, Samples, choose

MAX_WORKBOOK = 2**28


@contextmanager
def _through_library(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ImportError:
        raise InputError(
            "extra_missing",
            f'{kind} files need an extra; in the project\'s folder, run: pip install ".[formats]"',
        ) from None
    except SigError:
        raise
    except Exception as error:  # neither library keeps to exceptions of its own
        raise InputError(
            "damaged_file", f"this is no readable {kind} file ({error!s:.80}); save it again"
        ) from None


def workbook_lines(stream: Stream) -> list[tuple[int, str]]:
    """The first sheet that holds anything, as tab-separated lines."""
    with _through_library("Excel"):
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read(MAX_WORKBOOK)))
        sheets = (book.get_sheet_by_name(name).to_python() for name in book.sheet_names)
        rows = next(filter(None, sheets), [])
    return [(number, "\t".join(map(_text, row))) for number, row in enumerate(rows, 1)]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # A further zero shows that the point is no thousands separator.
        return repr(cell) if "e" in repr(cell) else f"{cell!r}0"
    text = " ".join(str(cell).splitlines()).replace("\t", " ")
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text


def read_anndata(path: Path, request: Request) -> Samples:
    with _through_library("AnnData"):
        import anndata

        data = anndata.read_h5ad(path)
        sources = {
            name.casefold(): (layer, data.var_names) for name, layer in data.layers.items() if name
        }
        sources |= {"x": (data.X, data.var_names)} if data.X is not None else {}
        sources |= {"raw": (data.raw.X, data.raw.var_names)} if data.raw is not None else {}
        column = choose(dict.fromkeys(sources), request, "AnnData")
        matrix, ids = sources[column]
        known = {stem for name in request.features for stem in stems(name)}
        kept = [at for at, name in enumerate(ids) if not known.isdisjoint(stems(str(name)))]
        kept = kept or list(range(min(len(ids), 20) if known else len(ids)))
        if len(kept) * data.n_obs > MAX_VALUES:
            raise InputError("too_large", f"there are over {MAX_VALUES} values; split the file")
        part = matrix[:, kept]
        values = np.asarray(part.toarray() if hasattr(part, "toarray") else part, np.float64)
    names, features = list(map(str, data.obs_names)), [str(ids[at]) for at in kept]
    return Samples(names, features, values, column=column if len(sources) > 1 else None)
