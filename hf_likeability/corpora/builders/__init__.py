"""Builders of the public datasets."""
