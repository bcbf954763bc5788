"""The Ledger class, its one write path, its stores and its audit."""
