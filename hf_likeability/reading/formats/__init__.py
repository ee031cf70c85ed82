"""One module per file format. Each has `read_document(data) -> Manuscript`."""
