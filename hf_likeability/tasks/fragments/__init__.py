"""The authorship and reading-level tasks."""
