"""Failures that the person choosing a model can mend."""


class ModelError(Exception):
    """A bundle, its base encoder or the device cannot be used. The text says why, in one line."""
