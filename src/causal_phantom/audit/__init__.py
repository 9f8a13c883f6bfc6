"""Privacy and fidelity of a synthetic table, measured against a holdout, and the gate."""
