"""The pure rules: may this event be added, what does it change, and what is the verdict."""
