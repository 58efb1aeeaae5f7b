"""Profile HMMs, singly and in libraries."""
