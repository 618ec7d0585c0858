"""Reads AnnData, as a file or as an object."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from scorer.core.errors import InputError
from scorer.core.samples import Samples
from scorer.readers.foreign import foreign
from scorer.readers.libraries import through_library
from scorer.readers.lookup import KnownIds
from scorer.readers.request import Request
from scorer.readers.spool import VALUES_IN_MEMORY, Densified, Spool

EXAMPLE_IDS = 20  # read where none is wanted, for the message that says so


def chosen_matrix(data: Any, request: Request) -> tuple[Densified, Any, str | None]:
    """X, raw or a layer; the IDs of its features; and its name, if that was a choice."""
    matrices = {name.casefold(): (one, data.var_names) for name, one in data.layers.items() if name}
    if "X" in data.file if data.isbacked else data.X is not None:
        matrices["x"] = data.X, data.var_names
    if data.raw is not None:
        matrices["raw"] = data.raw.X, data.raw.var_names
    column = request.choose(dict.fromkeys(matrices), "AnnData file")
    matrix, features = matrices[column]
    if getattr(matrix, "format", None) == "csc":  # every run of samples would read it all
        matrix = matrix[:].tocsr()
    return Densified(matrix), features, column if len(matrices) > 1 or request.column else None


def read_anndata(path: Path, request: Request) -> Samples:
    with through_library("AnnData"), ExitStack() as cleanup:
        import h5py

        with h5py.File(path) as file:
            if not {"obs", "var"} <= set(file):
                raise foreign("an HDF5 file but no AnnData, as BIOM and signatures are")
        import anndata

        # X and raw stay on disk. Layers are loaded whole.
        data = anndata.read_h5ad(path, backed="r")
        cleanup.callback(data.file.close)
        matrix, ids, column = chosen_matrix(data, request)
        wanted = list(range(len(ids)))
        if request.features and not request.whole:
            known = KnownIds(request.features)
            hits = [at for at in wanted if str(ids[at]) in known]
            wanted = hits or wanted[:EXAMPLE_IDS]
        if not data.n_obs or not wanted:
            raise InputError("no_data", "there are no samples or no features; check the export")
        spool = Spool(features_in_rows=False)
        size = 1 + VALUES_IN_MEMORY // len(ids)
        for start in range(0, data.n_obs, size):
            part = matrix[start : min(start + size, data.n_obs)]
            spool.add(np.asarray(part.take(wanted, axis=1), float))
    names, features = list(map(str, data.obs_names)), [str(ids[at]) for at in wanted]
    return Samples(names, features, spool, column=column)
