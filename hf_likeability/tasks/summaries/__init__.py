"""The summary generation task."""
