"""The demo, built from synthetic files through the public API."""
