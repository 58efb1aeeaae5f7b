from profilehmm.aligner.substitution import substitutions as substitutions
