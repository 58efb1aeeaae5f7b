"""HMMER3's text format for profiles: versions 3/a to 3/f are read, and 3/f is written."""

from profilehmm.profiles.formats.hmmer.reader import read_profiles
from profilehmm.profiles.formats.hmmer.writer import write_profiles

__all__ = ["read_profiles", "write_profiles"]
