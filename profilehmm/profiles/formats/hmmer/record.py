"""One profile of a file, with its header read and its table left for when it is wanted."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from profilehmm.profiles.formats.hmmer.header import Header
from profilehmm.profiles.profile import Profile


class Record(NamedTuple):
    offset: int  # in the uncompressed file, as HMMER's indexes give it
    header: Header
    table: bytes
    parse: Callable[[Header, bytes], Profile]

    @property
    def name(self) -> str:
        return str(self.header.fields["name"])

    @property
    def accession(self) -> str:
        return str(self.header.fields.get("accession", ""))

    def profile(self) -> Profile:
        """The profile, validated."""
        return self.parse(self.header, self.table)
