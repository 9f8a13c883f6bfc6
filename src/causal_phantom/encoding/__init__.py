"""Tables to numbers and back, one codec for each kind of column."""
