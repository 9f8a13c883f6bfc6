"""The many flags of a wide table, drawn after its other columns and given them."""
