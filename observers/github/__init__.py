"""What GitHub knows of a pull request. Only the environment says where its API is."""
