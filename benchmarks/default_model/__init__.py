"""Default-model benchmarks."""
