"""The commands for plans, outcomes and cohorts."""
