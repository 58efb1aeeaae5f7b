"""`align`: a multiple alignment of sequences to a profile, as hmmalign makes."""

from __future__ import annotations

import warnings

import numpy as np

from profilehmm import aligner
from profilehmm.aligner.modes import SEARCH_MODES, Mode, check_choices
from profilehmm.alphabet import Alphabet
from profilehmm.api.inputs.models import DatabaseSource, ModelSource, load
from profilehmm.api.inputs.sequences import (
    SequenceSource,
    alphabet_for,
    read_sequences,
    require_residues,
)
from profilehmm.api.inputs.sources import origin_of, refuse_shared_stdin
from profilehmm.arrays import batches_of
from profilehmm.errors import InputError, InputWarning, excerpt
from profilehmm.io.streams import Destination, output
from profilehmm.pipeline import work
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.formats import writers
from profilehmm.sequences.formats.writers import AlignmentFormat
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.stacking import stack
from profilehmm.threads import in_order


def align(
    profile: ModelSource,
    sequences: SequenceSource,
    *,
    mode: Mode = "local",
    db: DatabaseSource | None = None,
    alphabet: Alphabet | str | None = None,
    informat: str | None = None,
    cpu: int | None = None,
) -> MSA:
    """Align each sequence to the profile once, by maximum expected accuracy, as hmmalign does.

    No residue is lost: residues outside the match lie in insert columns at the ends.

    Args:
        profile: One profile, or anything that `load` makes one from.
        sequences: A path, `-` for standard input, or anything else that `read_sequences` takes.
        mode: "local" matches any part of a profile, "dual" favours all of it, "glocal" matches all
            of it within the sequence, and "global" all of it to the whole sequence.
        db: The database in which names are looked up.
        alphabet: "protein", "dna" or "rna"; by default it is detected.
        informat: The input's format; by default it is detected.
        cpu: The number of threads; by default one for each core.

    Returns:
        The alignment. Its `reference` marks the match columns, and its `confidence` holds the
        posterior probabilities.

    Examples:
        >>> align("alignments/motif.fa", ["ACAATG", "ACACATC"], mode="global")
        <MSA motif: 2 dna rows, 7 columns>
    """
    check_choices(mode)
    refuse_shared_stdin(profile, sequences)
    model = load(profile, db=db, sequence_alphabet=alphabet)
    if not isinstance(model, Profile):
        raise InputError(f"{model.name} is not a profile: use `decode` for its state paths")
    block = read_sequences(sequences, alphabet_for(model.alphabet, alphabet), informat)
    if not len(block):
        raise InputError(f"{origin_of(sequences)} has no sequences to align")
    require_residues(origin_of(sequences), block)
    cells = work.UNFILTERED_CELLS if mode in SEARCH_MODES else work.EXACT_CELLS
    runs = batches_of(block.offsets, cells // 4 // len(model))
    parts = (block.part(run.start, run.stop) for run in runs)
    steps = np.concatenate([*in_order(lambda p: aligner.align_each(model, p, mode), parts, cpu)])
    placed = np.diff(np.flatnonzero(steps["node"]).searchsorted(block.offsets))
    if (unplaced := np.flatnonzero((placed == 0) & (block.lengths > 0))).size:
        warnings.warn(
            f"{model.name} cannot emit {len(unplaced):,} of the sequences in {mode} mode, such as "
            f"{excerpt(block.names[unplaced[0]])}, so they lie unaligned before its first column; "
            "build it with pseudocounts",
            InputWarning,
            stacklevel=2,
        )
    rows = (block.offsets, block.names, block.descriptions)
    return stack(block.alphabet, len(model), steps, *rows, name=model.name)


def write_alignment(
    msa: MSA, to: Destination = None, format: AlignmentFormat | None = None
) -> None:
    """Write a multiple alignment.

    Args:
        msa: The alignment.
        to: A path or an open text stream; by default standard output.
        format: "stockholm", "afa", "a2m" or "a3m". By default the path's suffix chooses, and
            failing that it is Stockholm.

    Examples:
        >>> write_alignment(align("alignments/motif.fa", ["ACAATG"], mode="global"), format="a3m")
        >seq1
        ACA-ATG
    """
    format = format or writers.alignment_format_of(to)
    with output(to) as stream:
        writers.write_alignment(msa, stream, format)
