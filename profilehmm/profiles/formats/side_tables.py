"""Cutoffs, descriptions and clans that are published beside a library, as in KOfam's `ko_list`."""

from __future__ import annotations

import dataclasses
import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, cast

from profilehmm.errors import InputError, excerpt, fault, listed
from profilehmm.io.streams import PathLike, label, open_text
from profilehmm.profiles.library import CUTOFF_KINDS
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import unversioned
from profilehmm.sequences.family import UNREACHABLE_BITS, Cutoff, CutoffKind, ScoreType

_MISSING = {"", "-", "–", "—", ".", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_SCORE_TYPES: dict[str, ScoreType] = {"full": "full", "sequence": "full", "domain": "domain"}


class Edit(TypedDict, total=False):
    """New values for a model's fields. A cutoff of None is removed, and other kinds stay."""

    name: str
    accession: str
    description: str
    clan: str
    cutoffs: dict[CutoffKind, Cutoff | None]


class SideTable:
    """What a table says of each family, by the name or accession that it gives.

    One that was merely found beside the profiles `is_optional`: it need not list any of them.
    """

    def __init__(self, origin: str, edits: Mapping[str, Edit], is_optional: bool = False) -> None:
        self.origin, self.edits, self.is_optional = origin, edits, is_optional
        self._keys = {unversioned(key): key for key in edits}
        self._keys |= {key.removesuffix(".hmm"): key for key in edits}
        self._keys |= {unversioned(e["accession"]): k for k, e in edits.items() if "accession" in e}

    def key_of(self, accession: str, *names: str) -> str | None:
        """The row for a profile: by a name, or else by its accession in any version."""
        if exact := [key for key in (*names, accession) if key in self.edits]:
            return exact[0]
        near = (self._keys.get(key) for key in (*names, unversioned(accession)))
        return next(filter(None, near), None)

    def fields_of(self, family: Mapping[str, Any]) -> dict[str, Any]:
        """The new values for the fields of a `Profile`."""
        if (key := self.key_of(family.get("accession", ""), family["name"])) is None:
            return {}
        edit = self.edits[key]
        return {**edit, "cutoffs": {**family.get("cutoffs", {}), **edit.get("cutoffs", {})}}

    def apply(self, profile: Profile) -> Profile:
        fields = self.fields_of(vars(profile))
        return dataclasses.replace(profile, **fields) if fields else profile

    def report(self, keys: Iterable[str | None]) -> None:
        """Say what the table did, given the `key_of` each profile. Refuse one that fits none."""
        every = list(keys)
        if not (used := [key for key in every if key]):
            if self.is_optional:
                return
            raise InputError(
                f"{self.origin} lists {listed(list(self.edits)[:3])}, but none of its rows has the "
                "name or accession of a profile here: give the table with its profiles, or after"
            )
        fields = sorted({field for key in used for field in self.edits[key]})
        unused = len(self.edits) - len(set(used))
        logging.getLogger("profilehmm").info(
            "%s gave the %s of %s profiles%s",
            self.origin,
            ", ".join(fields) or "names",
            f"{len(used):,} of {len(every):,}",
            f"; rows for other families: {unused:,}" * bool(unused),
        )


def holds_side_table(head: str, may_be_clans: bool) -> bool:
    """Whether a file's `head` has a table's headings. Pfam's clan table has its own reader."""
    from profilehmm.profiles.formats.table_columns import find_columns

    lines = head.split("\n")
    if not (columns := find_columns(lines[:-1] or lines)):
        return False
    has_cutoffs = any(role[:2] in CUTOFF_KINDS for role in columns.roles)
    is_like_pfams = len(columns.roles) > 3 and columns.roles[1] in ("clan", "")
    is_pfams = may_be_clans and is_like_pfams and re.search(r'(?mi)^[" ]*PF\d{5}', head)
    return has_cutoffs or not is_pfams


def read_side_table(path: PathLike, is_optional: bool = False) -> SideTable:
    """Read `ko_list`, BUSCO's `scores_cutoff`, or a TSV or CSV file with named columns."""
    from profilehmm.profiles.formats.table_columns import KEYS, find_columns, rows_of

    origin, edits = label(path), dict[str, Edit]()
    with open_text(path) as stream:
        lines = stream.read().split("\n")
    if not (columns := find_columns(lines)):
        raise InputError(
            f"{origin} has no headings that are known: a table needs a column called name or "
            "accession, and one of threshold, GA, TC, NC, description and clan"
        )
    keys = [role for role in KEYS if role in columns.roles]
    for number, row in rows_of(lines, columns, origin):
        if not (key := next(filter(None, map(row.get, keys)), "")):
            continue
        cells = {role: cell for role, cell in row.items() if cell.lower() not in _MISSING}
        if not columns.start:
            cells["score type"] = "full"
        try:
            edit = _edit(key, cells)
        except InputError as error:
            raise fault(origin, number, str(error)) from None
        if re.fullmatch(r"K\d{5}", key) and "GA" in columns.roles:
            # kofam_scan never assigns a KO that has no threshold.
            edit.setdefault("cutoffs", {}).setdefault("GA", Cutoff.of(UNREACHABLE_BITS))
        if edits.setdefault(key, edit) != edit:
            raise fault(origin, number, f"{excerpt(key)} has other values above: keep one row")
    if not (edits or is_optional):
        raise InputError(f"{origin} has headings, but no rows")
    return SideTable(origin, edits, is_optional)


def _edit(key: str, cells: Mapping[str, str]) -> Edit:
    fields = ("accession", "description", "clan")
    texts = {f: cells[f].replace("\n", " ") for f in fields if f in cells}
    if texts.get("accession") == key:  # the profile keeps its own version
        del texts["accession"]
    if "\ufffd" in key + "".join(texts.values()):
        raise InputError("this is not UTF-8 text: save the table as UTF-8")
    score_type = _SCORE_TYPES.get(word := cells.get("score type", "").lower())
    if word and not score_type:
        raise InputError(f"the score type {excerpt(word)} is neither full nor domain")
    cutoffs: dict[CutoffKind, Cutoff | None] = {}
    for kind in CUTOFF_KINDS:
        both, sequence, domain = (
            bits_in(cells[role]) if role in cells else None
            for role in (kind, f"{kind} sequence", f"{kind} domain")
        )
        if both is not None and sequence is None and domain is None:
            cutoffs[kind] = Cutoff.of(both, score_type)
        elif (sequence := both if sequence is None else sequence) is not None:
            domain = both if domain is None else domain
            cutoffs[kind] = (
                Cutoff.of(sequence, "full") if domain is None else Cutoff(sequence, domain)
            )
        elif domain is not None:
            cutoffs[kind] = Cutoff.of(domain, "domain")
    return cast(Edit, texts | {"cutoffs": cutoffs} if cutoffs else texts)


def bits_in(text: str) -> float:
    """A score as it is typed, with a decimal point or comma.

    >>> bits_in("329,57"), bits_in("1,329.57"), bits_in("1.329,57"), bits_in("6E1")
    (329.57, 1329.57, 1329.57, 60.0)
    """
    number = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text.strip()).replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number):
        raise InputError(
            f"the comma in {excerpt(text)} may mark decimals or thousands: use a point"
        )
    if number.rfind(",") > number.rfind("."):
        number = number.replace(".", "").replace(",", ".")
    try:
        bits = float(re.sub(r",(?=\d{3}\.)", "", number))
    except ValueError:
        raise InputError(f"{excerpt(text)} is not a score in bits") from None
    if not abs(bits) <= UNREACHABLE_BITS:
        raise InputError(f"{excerpt(text)} is not a score in bits")
    if 0 < bits < 0.01:
        raise InputError(f"{excerpt(text)} looks like an E-value, but a cutoff is a score in bits")
    return bits
