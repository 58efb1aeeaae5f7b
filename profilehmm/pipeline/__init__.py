"""The search pipeline: it shares out units of work, runs the stages, and ranks the hits."""
