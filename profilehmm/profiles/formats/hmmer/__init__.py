"""HMMER's files of profiles. Its text from 2.0 and its binary from 3/a are read; 3/f is written."""

from profilehmm.profiles.formats.hmmer.reader import read_profiles, read_records
from profilehmm.profiles.formats.hmmer.writer import write_profiles, write_record

__all__ = ["read_profiles", "read_records", "write_profiles", "write_record"]
