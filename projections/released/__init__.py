"""What only the entries of earlier rules need. It is frozen: those entries are judged by it for ever."""
