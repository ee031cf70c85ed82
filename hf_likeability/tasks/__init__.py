"""Each task's arguments, data, fitting, evaluation and card fields."""
