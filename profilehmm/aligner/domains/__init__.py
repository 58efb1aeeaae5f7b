"""From a pair's Forward score to its domains."""
