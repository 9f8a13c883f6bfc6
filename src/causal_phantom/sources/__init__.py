"""Where patients come from: table files, event files, and the claims simulator."""
