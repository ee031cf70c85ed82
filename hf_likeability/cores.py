"""The number of processor cores."""


def count_cores() -> int:
    """Return the number of physical cores that this process may use, within any CPU quota."""
    import joblib  # slow to import, and not needed to score one book

    return joblib.cpu_count(only_physical_cores=True)
