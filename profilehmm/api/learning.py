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
from profilehmm.model.msa import MSA

_RESTARTS = 3


def learn_alignment(
    source: SequenceSource,
    *,
    alphabet: Alphabet | str | None = None,
    format: str | None = None,
    seed: int | None = None,
    restarts: int | None = None,
    cpu: int | None = None,
) -> MSA:
    """Align the sequences of one family by training a profile on them. Gaps in them are ignored.

    Training starts from `restarts` different sequences (3 by default), on `cpu` threads, and goes
    on from the best. The same `seed` (0 by default) gives the same alignment. No residue is lost.
    The alignment's `reference` marks the learnt match columns, which `build` then follows.

    >>> msa = learn_alignment(["MKTAYIAKQRQISFVK", "MKTAYIAKQWWRQISFVK", "MKTAYLAKQRQISFIK"])
    >>> [msa.alphabet.decode(row) for row in msa.rows]
    ['MKTAYIAKQ--RQISFVK', 'MKTAYIAKQWWRQISFVK', 'MKTAYLAKQ--RQISFIK']
    """
    for what, number, least in (("seed", seed, 0), ("restarts", restarts, 1)):
        if number is not None and not (isinstance(number, Integral) and number >= least):
            raise InputError(f"{what} is {number!r}: give a whole number, {least} or more")
    origin, name = origin_of(source), source.name if isinstance(source, MSA) else ""
    if isinstance(source, str | os.PathLike):
        name = one_word(uncompressed_name(source).stem)
    sequences = read_sequences(source, alphabet, format)
    try:
        settings = (name or "alignment", seed or 0, restarts or _RESTARTS, cpu)
        return builder.from_sequences(sequences, *settings)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
