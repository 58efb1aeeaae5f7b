"""The immutable objects that users hold. Their methods only call kernels."""
