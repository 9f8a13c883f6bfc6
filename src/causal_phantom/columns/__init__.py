"""The one place that decides what each column is. A name is a hint, and the values must agree with it."""
