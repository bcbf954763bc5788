"""The questions that a ledger answers, as functions of one consistent reading."""
