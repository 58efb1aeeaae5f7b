"""Learning an HMM's probabilities.

`fit` runs Baum-Welch or Viterbi training, whose two steps are in `counting`. `twins` decides
whether random restarts are needed, and `label_switching` restores the states' names after one.
`discriminative` trains by conditional maximum likelihood.
"""
