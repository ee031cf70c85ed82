"""Thesis benchmarks."""
