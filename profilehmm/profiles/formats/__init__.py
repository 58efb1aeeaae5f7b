"""Profiles and their clans as files."""
