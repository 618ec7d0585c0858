"""Turns a fitted pipeline and its story into a manifest and arrays."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from scorer import Signature
from scorer.parts import (
    FORMAT,
    FORMAT_VERSION,
    Floats,
    Json,
    Message,
    Pipeline,
    Scale,
    SelfTest,
    SignatureError,
    UsageError,
    describe,
    validated,
)

MAX_NAME = 200  # characters; the format's
# R shows a matrix transposed, so each one names its axes.
AXES = {
    "fingerprint_loadings": ["factor", "feature"],
    "model_weights": ["score", "feature"],
    "training_curve": ["candidate", "statistic"],
}


class About(NamedTuple):
    """What a signature says of itself: its name, use, authors, citation, licence and origin.

    `time_unit` is that of survival times, and `accessions` are those of the training data.

    >>> about = sigfmt.About("BCR/ABL", intended_use="Research on adults with leukaemia")
    """

    name: str | None = None
    intended_use: str | None = None
    authors: Sequence[str] = ()
    citation: str | None = None
    licence: str | None = None
    organism: str | None = None
    specimen: str | None = None
    time_unit: str | None = None
    accessions: Sequence[str] = ()
    doi: str | None = None

    def stored(self) -> Json:
        """Tidied and checked. One text stands for a list of one."""
        authors, accessions = (
            [one] if isinstance(one, str) else list(one) for one in (self.authors, self.accessions)
        )
        named = (_short("accessions", part) for one in accessions for part in str(one).split(","))
        short = {
            key: _short(key, getattr(self, key)) for key in ("organism", "specimen", "time_unit")
        }
        lists = {"authors": authors, "accessions": list(dict.fromkeys(filter(None, named)))}
        return self._asdict() | short | lists | {"doi": _doi(_short("doi", self.doi))}


def _short(option: str, given: object) -> str | None:
    if len(text := str(given or "").strip()) > MAX_NAME:
        detail = Message(f"{{{option}}} has over {MAX_NAME} characters; shorten it")
        raise UsageError("too_long", detail)
    return text or None


def _doi(given: str | None) -> str | None:
    """It may be given as its link."""
    if given is None:
        return None
    _, link, rest = given.partition("doi.org/")
    doi = unquote(rest) if link else re.sub("(?i)^doi: *", "", given)
    if not re.fullmatch(r"10(\.[0-9]+)+/\S+", doi):
        raise UsageError("bad_doi", f"{given!r:.60} is no DOI; give one such as 10.1000/182")
    return doi


@dataclass(frozen=True)
class Platform:
    name: str | None = None
    id_namespace: str | None = None
    annotation: str | None = None
    value_unit: str | None = None

    @classmethod
    def of(cls, name: str | None, options: Mapping[str, Any]) -> "Platform":
        short = (_short(key, options.get(key)) for key in ("annotation", "value_unit"))
        return cls(name, options.get("id_namespace"), *short)

    def __post_init__(self) -> None:
        if self.name is not None and not self.name.strip():
            raise UsageError("bad_platform", Message("{platform} is empty; give a name"))


@dataclass(frozen=True)
class Training:
    method: str
    family: str
    target: str
    samples: int
    features: int
    class_sizes: dict[str, int]
    class_shares: dict[str, float]
    settings: dict[str, float]
    curve: Floats | None  # candidates x (setting, held-out loss, its standard error)
    seed: int
    software: str


@dataclass(frozen=True)
class Performance:
    method: str
    metrics: dict[str, float]


@dataclass(frozen=True)
class Calibration:
    basis: str
    samples: int
    dropped: int
    offset_errors: tuple[float, ...]


@dataclass(frozen=True)
class Origin:
    """Of weights that were not trained here."""

    source: str
    adjustment: str | None  # what was done to them


@dataclass(frozen=True)
class Description:
    """All that a file says of itself, and that decides no result."""

    about: About
    platform: Platform
    training: Training | None = None
    performance: Performance | None = None
    origin: Origin | None = None
    calibration: Calibration | None = None
    parent: str | None = None
    metadata: Json = field(default_factory=dict)


def description_of(signature: Signature) -> Description:
    stored = signature.manifest
    training = stored["training"]
    return Description(
        About(**stored["about"]),
        Platform(**stored["platform"]),
        training and Training(**training | {"curve": signature.arrays.get(training["curve"])}),
        stored["performance"] and Performance(**stored["performance"]),
        stored["origin"] and Origin(**stored["origin"]),
        stored["calibration"] and Calibration(**stored["calibration"]),
        stored["parent"],
        stored["metadata"],
    )


def assemble(pipeline: Pipeline, self_test: SelfTest, description: Description) -> Signature:
    arrays: dict[str, NDArray[Any]] = {}
    parts = {
        "about": description.about.stored(),
        "platform": description.platform,
        "input": pipeline.input,
        "gaps": pipeline.imputation,
        "steps": pipeline.steps,
        "features": pipeline.features,
        "checks": pipeline.limits,
        "fingerprint": pipeline.fingerprint,
        "model": pipeline.model,
        "decision": pipeline.decision,
        "uncertainty": pipeline.uncertainty,
        "training": description.training,
        "performance": description.performance,
        "origin": description.origin,
        "calibration": description.calibration,
        "parent": description.parent,
        "self_test": self_test,
    }
    manifest: Json = {"format": FORMAT, "format_version": FORMAT_VERSION}
    manifest |= {name: _encode(part, name, arrays) for name, part in parts.items()}
    manifest["arrays"] = {
        name: describe(array) | ({"axes": AXES[name]} if array.ndim > 1 else {})
        for name, array in arrays.items()
    }
    manifest["metadata"] = description.metadata
    # An older scorer refuses a field that it does not know, so a writer omits what it can.
    for entry, key, default in validated(manifest)[1]:
        if key in entry and entry[key] == default:
            del entry[key]
    try:
        # The reader's own checks stand between the author and a file that nobody can open.
        return Signature(json.dumps(manifest, indent=1, allow_nan=False).encode(), arrays)
    except SignatureError as error:
        raise UsageError(error.code, f"the format cannot hold this signature: {error}") from None


def _encode(value: Any, path: str, arrays: dict[str, NDArray[Any]]) -> Any:
    """The JSON of a value. What grows with the chip moves to `arrays`, and leaves its name."""
    if path.endswith("features") and isinstance(value, tuple):
        value = np.frombuffer("\n".join(value).encode(), np.uint8)
    if isinstance(value, np.ndarray):
        stored = np.array(value, "<i4" if value.dtype.kind == "i" else None, order="C")
        for name, other in arrays.items():
            if stored.ndim == 1 and other.dtype == stored.dtype and np.array_equal(other, stored):
                return name
        arrays[path] = stored
        return path
    if isinstance(value, Scale):
        return value.name
    if is_dataclass(value):
        tags = {tag: getattr(value, tag) for tag in ("kind", "version") if hasattr(value, tag)}
        value = tags | {one.name: getattr(value, one.name) for one in fields(value)}
    if isinstance(value, dict):
        return {key: _encode(item, f"{path}_{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item, f"{path}_{at}", arrays) for at, item in enumerate(value)]
    return value
