"""The gate: a request, the facts that were gathered for it, and the one function that judges them."""
