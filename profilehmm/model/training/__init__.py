"""Learning a general model's probabilities."""
