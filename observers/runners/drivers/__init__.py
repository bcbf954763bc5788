"""Files that are copied beside a workspace, and run there by the project's own Python or Node."""
