"""From unaligned sequences to their alignment, by training a profile; `restarts.py` leads."""
