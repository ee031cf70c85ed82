"""Hub uploads, checkpoint sync and cards."""
