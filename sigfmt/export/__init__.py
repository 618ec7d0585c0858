"""The last stage: from normalised values and a model to a signature, and its file."""
