"""Dynamic programming over Plan 7 profiles: Forward, Backward, Viterbi and their uses."""
