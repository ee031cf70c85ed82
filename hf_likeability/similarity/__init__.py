"""Comparable titles: book embeddings by facet, after Kohlmeyer, Repke and Krestel (2021).

The default method, "fast", imports neither torch nor spaCy.
"""

FACETS = ("location", "time", "style", "atmosphere", "plot", "raw")
LANGUAGES = {"en": "English", "de": "German"}
METHODS = ("fast", "lib2vec")
COMBINATIONS = ("average", "concatenate")
