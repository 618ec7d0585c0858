"""Pearson's correlation, of many rows at once."""

import numpy as np

from scorer.parts import Floats


def unit_rows(values: Floats) -> Floats:
    """Centred and scaled, so that the product of two rows is their correlation."""
    centred: Floats = values - values.mean(axis=-1, keepdims=True)
    centred /= np.maximum(np.sqrt(row_products(centred, centred)), 1e-12)[..., None]
    return centred


def correlation(first: Floats, second: Floats) -> Floats:
    """Along the last axis; 0 where either side is constant."""
    return row_products(unit_rows(first), unit_rows(second))


def row_products(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("...i,...i->...", left, right)
    return products
