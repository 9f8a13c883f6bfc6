"""What every stage shares: roles, the study record, errors, limits, seeds, small-cell rules and SQL conditions."""
