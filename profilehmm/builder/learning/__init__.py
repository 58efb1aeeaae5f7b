"""From unaligned sequences to their alignment, by training a profile (Krogh et al. 1994).

HMMER3 has no counterpart. The entry point is `restarts.from_sequences`.
"""
