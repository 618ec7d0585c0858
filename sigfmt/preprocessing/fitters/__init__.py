"""One fitter a step. Each takes the stage before its step, and returns the stage after it."""
