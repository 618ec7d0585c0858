"""Writes a signature into the HDF5 subset of the spec."""

import io
from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

from scorer import Signature
from scorer.parts import Message, UsageError
from scorer.readers import FilePath
from scorer.runtime import require_folder, require_no_input, saving

# Below this, a chunk index costs more than compression saves.
COMPRESS_FROM_BYTES = 4096


def check_destination(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse now what `write` would refuse after a long training."""
    require_folder(path)
    if path.exists():
        require_no_input(path, (one for one in inputs if not one.is_dir()))
    if path.exists() and not force:
        raise UsageError(
            "would_overwrite",
            Message("the file exists; choose another name, or use {force}"),
            str(path),
        )


def write(signature: Signature, path: FilePath, *, force: bool = False) -> None:
    """Save a signature, whole or not at all.

    Parameters
    ----------
    signature : Signature
    path : path
        By convention, NAME.sig.h5.
    force : bool, default False
        Whether to replace a file that exists.

    Examples
    --------
    >>> sigfmt.write(signature, "copy.sig.h5")
    """
    check_destination(Path(path), force=force)
    image = io.BytesIO()
    # R's rhdf5 cannot read compressed data in later versions of the file format.
    with h5py.File(image, "w", libver=("v108", "v108")) as file:
        file.create_group("arrays")
        datasets = {
            "manifest": np.frombuffer(signature.manifest_bytes, np.uint8),
            "digest": np.frombuffer(bytes.fromhex(signature.digest), np.uint8),
            **{f"arrays/{name}": array for name, array in sorted(signature.arrays.items())},
        }
        for name, array in datasets.items():
            packed = name != "manifest" and array.nbytes >= COMPRESS_FROM_BYTES
            storage = {"chunks": array.shape, "compression": "gzip", "shuffle": True}
            file.create_dataset(name, data=array, track_times=False, **(storage if packed else {}))
    with saving(Path(path)) as stream:
        stream.write(image.getbuffer())
