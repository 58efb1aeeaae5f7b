"""Aligning sequences that come with no profile, by learning one."""

from __future__ import annotations

import os
from numbers import Integral

from profilehmm import builder
from profilehmm.alphabet import Alphabet
from profilehmm.api.reading import SequenceSource, read_sequences
from profilehmm.api.sources import origin_of
from profilehmm.errors import InputError
from profilehmm.io.streams import uncompressed_name
from profilehmm.io.text import one_word
from profilehmm.sequences.msa import MSA

_RESTARTS = 2


def learn_alignment(
    source: SequenceSource,
    *,
    alphabet: Alphabet | str | None = None,
    informat: str | None = None,
    seed: int | None = None,
    restarts: int | None = None,
    cpu: int | None = None,
) -> MSA:
    """Align the sequences of one family by training a profile on them. Gaps in them are ignored.

    Training starts from one sequence and `restarts` others (2 by default), on `cpu` threads, and
    goes on from the best. The same `seed` (0 by default) gives the same alignment. No residue is
    lost, but DNA or RNA on the rarer strand is reverse-complemented, with a note. The alignment's
    `reference` marks the learnt match columns, which `build` then follows.

    >>> msa = learn_alignment(["MKTAYIAKQRQISFVK", "MKTAYIAKQWWRQISFVK", "MKTAYLAKQRQISFIK"])
    >>> [msa.alphabet.decode(row) for row in msa.rows]
    ['MKTAYIAKQ--RQISFVK', 'MKTAYIAKQWWRQISFVK', 'MKTAYLAKQ--RQISFIK']
    """
    for what, number in (("seed", seed), ("restarts", restarts)):
        if number is not None and not (isinstance(number, Integral) and number >= 0):
            raise InputError(f"{what} is {number!r}: give a whole number, 0 or more")
    origin, name = origin_of(source), source.name if isinstance(source, MSA) else ""
    if isinstance(source, str | os.PathLike):
        name = one_word(uncompressed_name(source).stem)
    sequences = read_sequences(source, alphabet, informat)
    try:
        starts = 1 + (_RESTARTS if restarts is None else restarts)
        return builder.from_sequences(sequences, name or "alignment", seed or 0, starts, cpu)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
