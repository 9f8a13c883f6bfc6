"""Feature matrices, nearest neighbours, intervals, and the small models that measurements share."""
