"""A signature's stored arrays, handed out by name to the parts that are built from them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.core.arrays import Floats, Indices
from scorer.core.errors import SignatureError

Json = dict[str, Any]


def require(condition: object, rule: str) -> None:
    """State a rule that the parts of a signature must keep between them."""
    if not condition:
        raise SignatureError("inconsistent", f"the signature breaks a rule of the format: {rule}")


def frozen(value: Any) -> Any:
    """JSON with tuples for its lists, as the fields of a frozen dataclass."""
    if isinstance(value, dict):
        return {key: frozen(item) for key, item in value.items()}
    return tuple(map(frozen, value)) if isinstance(value, list) else value


class ArrayStore:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = arrays
        self.unused = set(arrays)

    def take(self, name: str, kind: str, *shape: int | None) -> NDArray[Any]:
        """The named array, which must have this type and shape. None stands for any length."""
        require(name in self._arrays, f"/arrays/{name} exists")
        array = self._arrays[name]
        rule = f"/arrays/{name} is {kind} of shape {' x '.join(str(one or 'any') for one in shape)}"
        require(array.dtype.name == kind and array.ndim == len(shape), rule)
        require(all(want in (None, array.shape[axis]) for axis, want in enumerate(shape)), rule)
        self.unused.discard(name)
        return array

    def floats(self, name: str, *shape: int | None) -> Floats:
        return self.take(name, "float64", *shape)

    def positions(self, name: str, among: int, count: int | None = None) -> Indices:
        positions = self.take(name, "int32", count).astype(np.intp)
        require(0 <= positions.min() <= positions.max() < among, f"{name} lies in 0..{among - 1}")
        return positions

    def sizes(self, name: str, members: int) -> Indices:
        sizes = self.positions(name, members + 1)
        require(sizes.min() > 0 and sizes.sum() == members, f"{name} divides {members} members")
        return sizes

    def ids(self, name: str, count: int | None = None) -> tuple[str, ...]:
        try:
            ids = tuple(self.take(name, "uint8", None).tobytes().decode("utf-8").split("\n"))
        except UnicodeDecodeError:
            ids = ()
        require(ids and all(ids), f"{name} is UTF-8, with an ID on each line")
        require(len(set(ids)) == len(ids), f"{name} has no ID twice")
        require(count in (None, len(ids)), f"{name} has {count} IDs")
        return ids
