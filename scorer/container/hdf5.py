"""The one place that opens a signature's HDF5. It audits every link and dataset before it reads."""

import hashlib
import io
import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5l, h5t, h5z
from numpy.typing import NDArray

from scorer.container import manifest
from scorer.errors import SignatureError

MAGIC = b"\x89HDF\r\n\x1a\n"
MAX_BYTES = 256 * 2**20  # of the file, and of all its arrays once inflated
MAX_ARRAYS = 256
DAMAGED = "the file is damaged or was altered; ask its author for a new copy"

_TYPES = (h5t.IEEE_F64LE, h5t.STD_I32LE, h5t.STD_U8LE)
_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE}


def read(path: Path) -> tuple[bytes, dict[str, NDArray[Any]]]:
    """The manifest's bytes, checked against the digest, and the arrays by name."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SignatureError("too_large", f"the file is over the limit of {MAX_BYTES} bytes")
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES)
    except OSError as error:
        raise SignatureError("unreadable", f"{error.strerror}; check the path") from None
    if not content.startswith(MAGIC):
        raise SignatureError("not_a_signature", "this is not an HDF5 file; give a NAME.sig.h5")
    if content[8:9] not in (b"\0", b"\2"):
        raise _forbidden("/", "a superblock version other than 0 or 2")
    try:
        # From memory, the file cannot change between the audit and the reading.
        with h5py.File(io.BytesIO(content), "r") as file:
            datasets = _audit(file)
            data = {name: dataset[()] for name, dataset in datasets.items()}
    except SignatureError:
        raise
    except Exception as error:  # h5py turns damage into almost any built-in exception
        raise SignatureError("damaged", f"HDF5 reports {error!s:.120}: {DAMAGED}") from None

    text = data.pop("/manifest").tobytes()
    if hashlib.sha256(text).digest() != data.pop("/digest").tobytes():
        raise SignatureError("digest_mismatch", f"/manifest does not match /digest: {DAMAGED}")
    return text, {name.removeprefix("/arrays/"): array for name, array in data.items()}


def _audit(file: h5py.File) -> dict[str, h5py.Dataset]:
    top = _members(file)
    if top.keys() != {"/manifest", "/digest", "/arrays"}:
        raise SignatureError(
            "not_a_signature", "a signature holds /manifest, /digest and /arrays, and nothing else"
        )
    arrays = top.pop("/arrays")
    if not isinstance(arrays, h5py.Group):
        raise _forbidden("/arrays", "something other than a group")
    # Nothing below /arrays is followed, so hard links cannot lead round a cycle.
    datasets = top | _members(arrays)
    sizes = {name: _audit_dataset(name, dataset) for name, dataset in datasets.items()}
    if sum(sizes.values()) > MAX_BYTES or sizes["/manifest"] > manifest.MAX_BYTES:
        raise SignatureError(
            "too_large",
            f"the file declares over {MAX_BYTES} bytes, or over {manifest.MAX_BYTES} of manifest",
        )
    for name, dataset in top.items():
        if dataset.dtype != np.uint8 or dataset.ndim != 1:
            raise _forbidden(name, "something other than a vector of uint8")
    return datasets


def _members(group: h5py.Group) -> dict[str, Any]:
    if len(group) > MAX_ARRAYS:
        raise SignatureError("too_large", f"{group.name} has over {MAX_ARRAYS} members")
    members = {}
    for name in group:
        where = f"{group.name.rstrip('/')}/{name}"
        if "/" in name or group.id.links.get_info(name.encode()).type != h5l.TYPE_HARD:
            raise _forbidden(where, "a soft or external link")
        members[where] = group[name]
    return members


def _audit_dataset(where: str, dataset: Any) -> int:
    """Refuse what could reach another file or load a plug-in; return its size in bytes."""
    if not isinstance(dataset, h5py.Dataset):
        raise _forbidden(where, "something other than a dataset")
    storage = dataset.id.get_create_plist()
    if storage.get_layout() == h5d.VIRTUAL or storage.get_external_count():
        raise _forbidden(where, "virtual or external storage")
    filters = [storage.get_filter(index)[0] for index in range(storage.get_nfilters())]
    if not _FILTERS.issuperset(filters) or len(set(filters)) < len(filters):
        raise _forbidden(where, "filters other than one gzip and one shuffle")
    if dataset.id.get_type() not in _TYPES:
        raise _forbidden(where, "a type other than little-endian float64, int32 or uint8")
    if dataset.ndim not in (1, 2):
        raise _forbidden(where, "a shape other than a vector or a matrix")
    # A chunk is inflated whole, however little of it the dataset covers.
    chunks = dataset.chunks or (1,) * dataset.ndim
    covered = (-(-size // chunk) * chunk for size, chunk in zip(dataset.shape, chunks, strict=True))
    return int(math.prod(covered) * dataset.dtype.itemsize)


def _forbidden(where: str, what: str) -> SignatureError:
    return SignatureError("forbidden_hdf5", f"{where:.80}: the format does not allow {what}")
