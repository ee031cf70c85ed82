"""The likeability task."""
