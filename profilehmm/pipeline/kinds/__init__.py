"""The kinds of search: protein, nucleotide and translated."""
