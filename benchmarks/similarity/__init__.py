"""Comparable-titles benchmarks."""
