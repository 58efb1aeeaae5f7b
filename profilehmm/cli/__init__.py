"""The `profilehmm` command. It only parses and prints."""
