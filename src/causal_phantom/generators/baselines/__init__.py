"""Yardsticks: one with no relations between columns, and one that leaks."""
