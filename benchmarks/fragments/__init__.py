"""Authorship and reading-level benchmarks."""
