"""The first stage: from what the user gives to a `Dataset` and its labels."""
