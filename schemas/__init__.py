"""Models of events and outside documents, and their readers."""
