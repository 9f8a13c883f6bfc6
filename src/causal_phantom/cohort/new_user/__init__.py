"""The new-user design: people who start one of several treatments, followed to an event."""
