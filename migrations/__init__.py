"""The database's numbered steps."""
