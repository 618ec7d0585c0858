"""One fitter a step. Each takes the matrix before its step, and returns the matrix after it."""
