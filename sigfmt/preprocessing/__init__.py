"""The second stage: fits the steps to a `Dataset`, and gives its `Normalised` values."""
