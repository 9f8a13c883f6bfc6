"""The outcome network, scenarios, and potential outcomes with their exact truth."""
