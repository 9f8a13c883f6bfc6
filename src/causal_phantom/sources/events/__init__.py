"""Event tables in any mapping, on any engine, opened as one event model. No event passes through pandas."""
