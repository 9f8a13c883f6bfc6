"""Generative adversarial networks, on one training loop."""
