"""Reads what qPCR instruments export. Replicate wells stay apart, for the core to combine."""
