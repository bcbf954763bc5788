"""Records a loop's steps, with what the ledger sees of the files and commands."""
