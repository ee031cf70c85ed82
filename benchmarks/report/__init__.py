"""The data and checks behind the report and the draft comparison."""
