"""The signature file: its HDF5 shell, its manifest and its arrays."""
