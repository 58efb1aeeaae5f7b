"""The readers' name for `model.composition`."""

from profilehmm.model.composition import PLAIN_LENGTH, SAMPLE_BYTES, Composition

__all__ = ["PLAIN_LENGTH", "SAMPLE_BYTES", "Composition"]
