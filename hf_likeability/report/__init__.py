"""The report on one manuscript, and the comparison of two drafts."""
