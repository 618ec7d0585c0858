"""The signature file: its HDF5 shell, its manifest, its arrays and its self-tests."""

MAGIC = b"\x89HDF\r\n\x1a\n"
