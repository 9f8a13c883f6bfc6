"""One run, one version: its id, its record, and the catalog that holds to it."""
