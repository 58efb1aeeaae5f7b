"""Domain definition, from a pair's Forward score to its domains: HMMER's `p7_domaindef`."""
