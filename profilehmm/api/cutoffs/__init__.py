"""Gathering cutoffs for families of one's own."""
