"""The filters before Forward: the counterparts of HMMER's SSV, MSV, bias and Viterbi filters."""
