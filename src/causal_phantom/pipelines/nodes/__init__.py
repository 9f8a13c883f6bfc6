"""Node functions. They import heavy libraries when they run, so that the graph loads quickly."""
