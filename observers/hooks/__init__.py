"""What the hooks of an agent's tool see, from a prompt to a stop."""
