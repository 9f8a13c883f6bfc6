"""A seeded claims simulator with planted drug effects. Nobody in it is real."""
