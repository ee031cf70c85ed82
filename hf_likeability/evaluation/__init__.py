"""Statistics that tasks share: metrics, the bootstrap, protocols and tables."""
