"""The figures of a validation, each with its 95% interval and its number of patients."""
