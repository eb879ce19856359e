"""Evaluation, the published methods, benchmarks and training. Never in the daemon."""
