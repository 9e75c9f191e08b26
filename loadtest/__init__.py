"""Benchmarks and fault scripts that drive real Tiltyard processes: ``python -m loadtest``."""
