"""Excel and AnnData files, through their usual libraries, which the `formats` extra installs."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from scorer.core.errors import InputError, SigError
from scorer.core.identifiers import stems
from scorer.core.samples import Samples
from scorer.readers.request import Request, choose
from scorer.readers.spool import VALUES_IN_MEMORY, Spool
from scorer.readers.streams import Stream

MAX_WORKBOOK = 2**28

# Python has one set of warning filters, which two threads would restore in the wrong order.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def _through_library(kind: str) -> Iterator[None]:
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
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


def read_anndata(path: Path, request: Request) -> tuple[Samples, Spool]:
    with _through_library("AnnData"), ExitStack() as cleanup:
        import anndata

        # X and raw stay on disk. Layers are loaded whole.
        data = anndata.read_h5ad(path, backed="r")
        cleanup.callback(data.file.close)
        sources = {
            name.casefold(): (layer, data.var_names) for name, layer in data.layers.items() if name
        }
        sources |= {"x": (data.X, data.var_names)} if "X" in data.file else {}
        sources |= {"raw": (data.raw.X, data.raw.var_names)} if data.raw is not None else {}
        column = choose(dict.fromkeys(sources), request, "AnnData")
        matrix, ids = sources[column]
        if getattr(matrix, "format", None) == "csc":  # every run of samples would read it all
            matrix = matrix[:].tocsr()
        known = {stem for name in request.features for stem in stems(name)}
        kept = [at for at, name in enumerate(ids) if not known.isdisjoint(stems(str(name)))]
        kept = kept or list(range(min(len(ids), 20) if known else len(ids)))
        if not data.n_obs or not kept:
            raise InputError("no_data", "there are no samples or no features; check the export")
        spool, size = Spool(features_in_rows=False), 1 + VALUES_IN_MEMORY // len(ids)
        for start in range(0, data.n_obs, size):
            part = matrix[start : min(start + size, data.n_obs)][:, kept]
            spool.add(
                np.array(part.toarray() if hasattr(part, "toarray") else part, float, order="C")
            )
    names, features = list(map(str, data.obs_names)), [str(ids[at]) for at in kept]
    chosen = column if len(sources) > 1 else None
    return Samples(names, features, np.empty((0, 0)), column=chosen), spool
