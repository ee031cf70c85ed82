"""Inference on many files: submissions, result cache, process pool, ranks and output formats."""
