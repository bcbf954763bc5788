"""A repository's policy, and the changes that it judges."""
