"""The third stage: from normalised values and labels to a model and its decision."""
