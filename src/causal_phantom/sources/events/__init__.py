"""Event tables in any layout, on any engine, opened as one event model. No event passes through pandas."""
