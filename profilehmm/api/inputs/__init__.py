"""From paths, names and other libraries' objects to ours."""
