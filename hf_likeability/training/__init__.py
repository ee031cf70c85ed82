"""Training infrastructure for all tasks: arguments, recipes, checkpoints, devices and tuning."""
