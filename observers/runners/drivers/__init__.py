"""Files that are copied out, and run by the project's own Python or Node, or in the place of a program."""
