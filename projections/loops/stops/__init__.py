"""Whether an agent may stop."""
