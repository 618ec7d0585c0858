"""The one place that opens a signature's HDF5. It audits every link and dataset before it reads."""

import hashlib
import io
import math
import zlib
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5, h5d, h5l, h5t, h5z
from numpy.typing import NDArray

from scorer.container import MAGIC, manifest
from scorer.container.findings import DAMAGED, Findings
from scorer.core.errors import SignatureError

MAX_BYTES = 256 * 2**20  # of the file, and of all its arrays once inflated
MAX_ARRAYS = 256
MAX_CHUNKS = 2**14  # in all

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
        raise SignatureError("not_a_signature", "this is not an HDF5 file; give a .sig.h5 first")
    if content[8:9] not in (b"\0", b"\2"):
        raise _forbidden("a superblock version other than 0 or 2")
    try:
        # From memory, the file cannot change between the audit and the reading.
        with h5py.File(io.BytesIO(content), "r") as file:
            data = {name: _values(dataset, content) for name, dataset in _audit(file).items()}
    except SignatureError:
        raise
    except Exception as error:  # h5py turns damage into almost any built-in exception
        raise SignatureError("damaged", f"reading it failed ({error!s:.120}): {DAMAGED}") from None

    text = data.pop("/manifest").tobytes()
    if hashlib.sha256(text).digest() != data.pop("/digest").tobytes():
        raise SignatureError("digest_mismatch", f"/manifest does not match /digest: {DAMAGED}")
    return text, {name.removeprefix("/arrays/"): array for name, array in data.items()}


def _audit(file: h5py.File) -> dict[str, h5py.Dataset]:
    findings = Findings()
    if len(file) != 3 or _names(file) != ["arrays", "digest", "manifest"]:
        raise SignatureError("not_a_signature", "it must hold just /manifest, /digest, /arrays")
    datasets = _members(file, findings)
    # Nothing below /arrays is followed, so hard links cannot lead round a cycle.
    if isinstance(arrays := datasets.pop("/arrays", None), h5py.Group):
        datasets |= _members(arrays, findings)
    elif arrays is not None:
        findings.add("forbidden_hdf5", "/arrays", "this must be a group")
    size = chunks = 0
    for name, dataset in datasets.items():
        with findings.at(name):
            own_size, own_chunks = _audit_dataset(dataset, is_array=name.startswith("/arrays/"))
            size, chunks = size + own_size, chunks + own_chunks
    if size > MAX_BYTES or chunks > MAX_CHUNKS:
        cause = f"the file declares {size} bytes in {chunks} chunks"
        findings.add("too_large", "/", f"{cause}; the limits are {MAX_BYTES} and {MAX_CHUNKS}")
    findings.settle()
    return datasets


def _names(group: h5py.Group) -> list[str]:
    # Asked for them in order, HDF5 1.14 can crash on a damaged list.
    names: list[bytes] = []
    group.id.links.iterate(names.append, order=h5.ITER_NATIVE)
    return sorted(name.decode() for name in names)


def _members(group: h5py.Group, findings: Findings) -> dict[str, Any]:
    if len(group) > MAX_ARRAYS:
        raise SignatureError("too_large", f"{group.name} has over {MAX_ARRAYS} members")
    members = {}
    for name in _names(group):
        with findings.at(where := f"{group.name.rstrip('/')}/{name}"):
            if "/" in name or group.id.links.get_info(name.encode()).type != h5l.TYPE_HARD:
                raise _forbidden("a soft or external link")
            members[where] = group[name]
    return members


def _filters(dataset: h5py.Dataset) -> list[int]:
    storage = dataset.id.get_create_plist()
    return [storage.get_filter(index)[0] for index in range(storage.get_nfilters())]


def _audit_dataset(dataset: Any, *, is_array: bool) -> tuple[int, int]:
    """Refuse what could reach another file or load a plug-in; count its bytes and its chunks."""
    if not isinstance(dataset, h5py.Dataset):
        raise _forbidden("something other than a dataset")
    storage, filters = dataset.id.get_create_plist(), _filters(dataset)
    if storage.get_layout() == h5d.VIRTUAL or storage.get_external_count():
        raise _forbidden("virtual or external storage")
    if not _FILTERS.issuperset(filters) or len(set(filters)) < len(filters):
        raise _forbidden("filters other than one gzip and one shuffle")
    if dataset.id.get_type() not in _TYPES:
        raise _forbidden("a type other than little-endian float64, int32 or uint8")
    if dataset.ndim not in (1, 2) or not dataset.size:
        raise _forbidden("a shape other than a vector or a matrix with something in it")
    if not is_array and (dataset.dtype != np.uint8 or dataset.ndim != 1):
        raise _forbidden("something other than a vector of uint8")
    if not is_array and dataset.size > manifest.MAX_BYTES:
        raise SignatureError("too_large", f"this is over the limit of {manifest.MAX_BYTES} bytes")
    # A chunk is inflated whole, however little of it the dataset covers.
    chunk = dataset.chunks or dataset.shape
    chunks = math.prod(-(-size // side) for size, side in zip(dataset.shape, chunk, strict=True))
    return int(chunks * math.prod(chunk) * dataset.dtype.itemsize), int(chunks)


def _values(dataset: h5py.Dataset, content: bytes) -> NDArray[Any]:
    """HDF5 inflates a chunk to whatever size it comes to, so chunks are unpacked here."""
    if dataset.chunks is None:
        return np.asarray(dataset[()])
    values = np.zeros(dataset.shape, dataset.dtype)
    shape, filters = dataset.chunks, _filters(dataset)
    size = math.prod(shape) * values.itemsize
    sides = zip(dataset.shape, shape, strict=True)
    for corner in product(*(range(0, length, side) for length, side in sides)):
        chunk = dataset.id.get_chunk_info_by_coord(corner)
        if chunk.byte_offset is None:
            raise ValueError("a chunk was never written")
        data = content[chunk.byte_offset : chunk.byte_offset + chunk.size]
        for place, kind in reversed(list(enumerate(filters))):
            if chunk.filter_mask >> place & 1:
                continue
            if kind == h5z.FILTER_DEFLATE:
                data = zlib.decompressobj().decompress(data, size + 1)
            else:
                whole = len(data) - len(data) % values.itemsize
                planes = np.frombuffer(data, np.uint8, whole).reshape(values.itemsize, -1)
                data = planes.T.tobytes() + data[whole:]
        if len(data) != size:
            raise ValueError("a chunk does not have its declared size")
        part = values[tuple(map(slice, corner, np.add(corner, shape)))]
        part[:] = np.frombuffer(data, values.dtype).reshape(shape)[tuple(map(slice, part.shape))]
    return values


def _forbidden(what: str) -> SignatureError:
    return SignatureError("forbidden_hdf5", f"the format does not allow {what}")
