"""The signature file: its HDF5 shell, its manifest, its arrays and its self-tests."""

from typing import TYPE_CHECKING

from scorer.core.exports import on_demand

if TYPE_CHECKING:
    from scorer.container.decoding import describe
    from scorer.container.manifest import FORMAT, FORMAT_VERSION, validated
    from scorer.container.selftest import SelfTest, misses
else:
    __getattr__ = on_demand(__name__, "manifest", "decoding", "selftest")

MAGIC = b"\x89HDF\r\n\x1a\n"

__all__ = ["FORMAT", "FORMAT_VERSION", "MAGIC", "SelfTest", "describe", "misses", "validated"]
