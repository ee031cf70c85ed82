"""Fitting of heads over cached segment embeddings."""
