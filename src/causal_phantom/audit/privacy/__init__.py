"""Attacks. Each is run on the training rows and on people whom no model saw; the gap is the leak."""
