"""Parallel jobs, progress bars, users' plug-ins and helpers for torch."""
