"""A seed is a cell at which an ungapped segment scores highly."""

# A seed is one int64, so that seeds sort by profile and then by position in the block.
NODE_BITS, POSITION_BITS = 17, 31
PROFILE_SHIFT = NODE_BITS + POSITION_BITS  # which leaves room for 32,768 profiles
