from scoring_fixtures import book_directory, cache_directory, read_file_names  # noqa: F401
