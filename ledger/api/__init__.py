"""The methods of Ledger, a module for each topic."""
