"""The generator that learns from noisy answers alone."""
