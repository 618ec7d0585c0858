"""The zero-sum lasso. It knows numbers only: no IDs, labels or files."""
