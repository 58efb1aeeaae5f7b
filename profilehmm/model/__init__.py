"""General models: HMMs of any shape, and Markov chains."""
