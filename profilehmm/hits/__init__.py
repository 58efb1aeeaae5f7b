"""What a search or a scoring found."""
