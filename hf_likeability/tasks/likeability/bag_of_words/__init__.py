"""Fitting of the bag-of-words model."""
