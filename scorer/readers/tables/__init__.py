"""Tables of text. `values.py` reads one, by way of `delimited`, `preambles` and `reshaping`."""
