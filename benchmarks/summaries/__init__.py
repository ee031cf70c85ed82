"""Summary generation benchmarks."""
