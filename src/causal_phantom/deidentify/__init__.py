"""De-identification: one module for each decision, each saying what it changed and what that costs."""
