"""The command line: parse, call the ledger, render. It holds no rules."""
