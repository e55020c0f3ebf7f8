"""Reading files as people really save them, and fetching pinned ones."""
