"""Which clan each family belongs to, and which families may nest in it, as Pfam publishes them."""

from __future__ import annotations

import csv
import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, label, open_text
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import unversioned

_COLUMNS = "the columns family accession, clan accession, clan name and family name"
_SEPARATORS = "\t,;"  # Pfam's own, and those that spreadsheets save
_CLAN = re.compile(r"\bCL\d{4}\b")
# A row has a clan in its second cell, or else begins as one of Pfam's rows without a clan does.
_ROW = re.compile(
    r'^[\w." -]*([\t,;])[" ]*CL\d{4}\b|^[" ]*(?i:PF)\d{5}[\d." ]*([\t,;])', re.MULTILINE
)
_PFAM_CELL = re.compile(r'^[^>#@\n].*[\t,;]"?PF\d{5}[\d."]*([\t,]|$)', re.MULTILINE)
_NO_CLAN = ("", "\\N", "NULL")


class Membership(NamedTuple):
    """One family's entry in a clan file. An empty `clan` means that it is in none."""

    accession: str  # without its version
    name: str
    clan: str
    nested: tuple[str, ...] | None = None  # None if the file cannot tell


class Clans:
    """Memberships, found by accession without its version, or else by name. A later one wins.

    >>> Clans([Membership("PF00001", "7tm_1", "CL0192")]).find("PF00001.24", "GPCR").clan
    'CL0192'
    """

    def __init__(self, memberships: Iterable[Membership] = ()) -> None:
        self._by_key: dict[str, Membership] = {}
        for membership in memberships:
            key = membership.accession or membership.name
            if (older := self._by_key.pop(key, None)) and membership.nested is None:
                membership = membership._replace(nested=older.nested)
            self._by_key[key] = membership
        self._by_name = {membership.name: membership for membership in self if membership.name}

    def find(self, accession: str, name: str) -> Membership | None:
        by_accession = self._by_key.get(unversioned(accession)) if accession else None
        return by_accession or self._by_name.get(name)

    def apply(self, profile: Profile) -> Profile:
        """The profile with its clan and nested families, if they are listed here."""
        changes = self.fields_of(profile.accession, profile.name)
        return dataclasses.replace(profile, **changes) if changes else profile

    def fields_of(self, accession: str, name: str) -> dict[str, Any]:
        """The fields of a `Profile` that are listed here."""
        if not (found := self.find(accession, name)):
            return {}
        return {"clan": found.clan} | ({} if found.nested is None else {"nested": found.nested})

    def __iter__(self) -> Iterator[Membership]:
        return iter(self._by_key.values())

    def __len__(self) -> int:
        return len(self._by_key)


def holds_clans(head: str) -> bool:
    """Whether a file's `head` is a clan table, or Stockholm with annotation but no rows."""
    if not _is_stockholm(head):
        return bool(_ROW.search(head) or (_CLAN.search(head) and _PFAM_CELL.search(head)))
    lines = [line.strip() for line in head.splitlines()]
    if "//" not in lines:
        return False
    first_record = lines[: lines.index("//")]
    has_rows = any(line[:1] not in ("", "#") for line in first_record)
    return not has_rows and any(line.startswith("#=GF") for line in first_record)


def read_clans(path: PathLike) -> Clans:
    """Read `Pfam-A.clans.tsv`, or the `CL` and `NE` lines of `Pfam-A.hmm.dat` or of seeds."""
    with open_text(path) as stream:
        head = stream.readlines(1 << 16)
        lines, text = chain(head, stream), "".join(head)
        if _is_stockholm(text):
            return Clans(_stockholm_memberships(lines, path))
        if not (row := _ROW.search(text)):
            raise InputError(f"{label(path)} is no clan file: expected Stockholm, or {_COLUMNS}")
        titles = text.count("\n", 0, row.start())
        return Clans(_table_memberships(lines, titles, row[1] or row[2], path))


def _is_stockholm(head: str) -> bool:
    return head.lstrip().startswith(("# STOCKHOLM", "#=GF"))


def _table_memberships(
    lines: Iterable[str], titles: int, separator: str, path: PathLike
) -> Iterator[Membership]:
    """Rows are a family's accession, its clan's accession and name, its name, its description."""
    for number, line in enumerate(lines, 1):
        is_title = number <= titles and not _CLAN.search(line)
        if is_title or line.startswith("#") or not line.strip(_SEPARATORS + '" \n'):
            continue
        # A line at a time, since Pfam does not escape the quotes in its descriptions.
        cells = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=separator))
        accession, clan, _, name, *_ = (cell.strip() for cell in [*cells, "", "", "", ""])
        if not (name and (clan in _NO_CLAN or _CLAN.match(clan))):
            raise InputError(
                f"{label(path)}, line {number}: expected {_COLUMNS}, "
                f"but found {line.strip()[:60]!r}"
            )
        yield Membership(unversioned(accession), name, _clan(clan))


def _stockholm_memberships(lines: Iterable[str], path: PathLike) -> Iterator[Membership]:
    tags: defaultdict[str, list[str]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        words = line.split(maxsplit=3)
        if words[:1] == ["#=GF"] and len(words) > 2:
            tags[words[1]].append(words[2].rstrip(";"))
        elif words[:1] == ["//"]:
            accession, name, clan = ("".join(tags[tag][:1]) for tag in ("AC", "ID", "CL"))
            if not (accession or name):
                raise InputError(
                    f"{label(path)}, line {number}: this family has no #=GF ID or AC line"
                )
            if tags["MB"]:  # a record of Pfam-C, which is a clan and lists its members
                yield from (Membership(unversioned(m), "", _clan(accession)) for m in tags["MB"])
            else:
                yield Membership(unversioned(accession), name, _clan(clan), tuple(tags["NE"]))
            tags.clear()
    if tags:
        raise InputError(f"{label(path)}, line {number}: no closing //: the file was cut short")


def _clan(accession: str) -> str:
    return "" if accession in _NO_CLAN else unversioned(accession)
