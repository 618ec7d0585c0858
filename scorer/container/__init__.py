"""The signature file: its HDF5 shell, its manifest and its arrays."""

MAGIC = b"\x89HDF\r\n\x1a\n"
DAMAGED = "the file is damaged or was altered; ask its author for a new copy"
