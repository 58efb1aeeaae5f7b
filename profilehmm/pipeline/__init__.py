"""The search pipeline: a module for each stage, then the stream of blocks and the ranking."""
