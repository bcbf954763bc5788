"""Storage: one small interface, on SQLite or PostgreSQL."""
