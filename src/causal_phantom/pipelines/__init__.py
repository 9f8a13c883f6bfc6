"""Kedro wiring. A node is a call into one of the subject packages."""
