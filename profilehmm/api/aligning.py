"""`align`: a multiple alignment of sequences to a profile, as hmmalign makes."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.modes import SEARCH_MODES, Mode, check_choices
from profilehmm.aligner.records import SPAN
from profilehmm.alphabet import Alphabet, alphabet_named
from profilehmm.api.inputs.models import DatabaseSource, ModelSource, load
from profilehmm.api.inputs.sequences import (
    SequenceSource,
    all_sequences,
    alphabet_for,
    require_residues,
)
from profilehmm.api.inputs.sources import origin_of, refuse_shared_stdin
from profilehmm.arrays import Floats, Indices, batches_of
from profilehmm.errors import InputError, InputWarning, excerpt
from profilehmm.io.streams import Destination, PathLike, label, output
from profilehmm.pipeline import work
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.formats import writers
from profilehmm.sequences.formats.alignments import read_alignment_file
from profilehmm.sequences.formats.easel import Markup
from profilehmm.sequences.formats.writers import AlignmentFormat
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.stacking import Paths, restack, stack
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order


def align(
    profile: ModelSource,
    sequences: SequenceSource,
    *,
    mode: Mode = "local",
    trim: bool = False,
    matches_only: bool = False,
    db: DatabaseSource | None = None,
    alphabet: Alphabet | str | None = None,
    informat: str | None = None,
    cpu: int | None = None,
) -> MSA:
    """Align each sequence to the profile once, by maximum expected accuracy, as hmmalign does.

    By default no residue is lost: those outside the match lie in insert columns at the ends.

    Args:
        profile: One profile, or anything that `load` makes one from.
        sequences: A path, `-` for standard input, or anything else that `read_sequences` takes.
        mode: "local" matches any part of a profile, "dual" favours all of it, "glocal" matches all
            of it within the sequence, and "global" all of it to the whole sequence.
        trim: Leave out the residues before and after the match.
        matches_only: Leave out the insertions too, so that there is a column for each node.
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
    model, block = _read(profile, sequences, db, alphabet, informat)
    paths = _paths(model, block, lambda part: aligner.align_each(model, part, mode), mode, cpu)
    if matches_only:
        paths = paths.only(paths.steps["node"] > 0)
    elif trim:
        paths = paths.trimmed(len(model))
    return stack(block.alphabet, len(model), *paths, name=model.name)


def hmmalign(
    profile: PathLike,
    sequences: PathLike,
    seed: PathLike | None = None,
    alphabet: str | None = None,
    informat: str | None = None,
    trim: bool = False,
) -> tuple[MSA, Markup]:
    """The very alignment that hmmalign makes, below the profile's own `seed` alignment, if given.

    Unlike `align`, it does not choose among the copies of a domain.
    """
    file = profile if profile == "-" else Path(profile)
    model, block = _read(file, sequences, None, alphabet, informat, as_hmmer=True)
    if alphabet and alphabet_named(alphabet) is not model.alphabet:
        raise InputError(f"{model.name} is a {model.alphabet.name} profile, not {alphabet}")
    nodes, paths = len(model), _paths(model, block, partial(_whole_paths, model), "local", None)
    accessions = list(block.accessions) or [""] * len(block)
    if seed is None:
        msa = stack(block.alphabet, nodes, *(paths.trimmed(nodes) if trim else paths))
    else:
        source, columns = _seed_of(model, seed)
        msa, accessions = (
            restack(source, columns, trim, paths),
            source.row_values("AC") + accessions,
        )
    mask = np.full(msa.width, ".")
    mask[np.flatnonzero(msa.match_columns)[: len(model.mask[:-1])]] = list(model.mask[:-1])
    msa = replace(msa, name="", mask="".join(mask) if model.mask else "")
    return msa, Markup(accessions=accessions, mean_posteriors=_mean_posteriors(paths, msa))


def _mean_posteriors(paths: Paths, msa: MSA) -> Floats:
    """For each match column, from finer values than the marks of the PP lines."""
    steps, is_match = paths.steps[paths.steps["node"] > 0], msa.match_columns
    tenths = steps["confidence"] + (steps["remainder"] + 0.5) / 256 - 0.5
    columns = np.flatnonzero(is_match)[steps["node"] - 1]
    counts = np.bincount(columns, minlength=msa.width).clip(1)
    return np.asarray(np.bincount(columns, tenths / 10, msa.width) / counts)


def _read(
    profile: ModelSource,
    sequences: SequenceSource,
    db: DatabaseSource | None,
    alphabet: Alphabet | str | None,
    informat: str | None,
    as_hmmer: bool = False,
) -> tuple[Profile, Sequences]:
    refuse_shared_stdin(profile, sequences)
    model = load(profile, db=db, sequence_alphabet=alphabet)
    if not isinstance(model, Profile):
        raise InputError(f"{model.name} is not a profile: use `decode` for its state paths")
    block = all_sequences(sequences, alphabet_for(model.alphabet, alphabet), informat, as_hmmer)
    if not len(block):
        raise InputError(f"{origin_of(sequences)} has no sequences to align")
    require_residues(origin_of(sequences), block)
    return model, block


def _paths(
    model: Profile,
    block: Sequences,
    steps_of: Callable[[Sequences], NDArray[Any]],
    mode: Mode,
    cpu: int | None,
) -> Paths:
    cells = work.UNFILTERED_CELLS if mode in SEARCH_MODES else work.EXACT_CELLS
    runs = batches_of(block.offsets, cells // 4 // len(model))
    parts = (block.part(run.start, run.stop) for run in runs)
    steps = np.concatenate([*in_order(steps_of, parts, cpu)])
    placed = np.diff(np.flatnonzero(steps["node"]).searchsorted(block.offsets))
    if (unplaced := np.flatnonzero((placed == 0) & (block.lengths > 0))).size:
        warnings.warn(
            f"{model.name} cannot emit {len(unplaced):,} of the sequences in {mode} mode, such as "
            f"{excerpt(block.names[unplaced[0]])}, so they have no residue in its columns; "
            "build it with pseudocounts",
            InputWarning,
            stacklevel=3,
        )
    return Paths(steps, block.offsets, block.names, block.descriptions)


def _whole_paths(model: Profile, block: Sequences) -> NDArray[Any]:
    """The steps of each whole sequence as one local domain."""
    from profilehmm.aligner.domains.finding import align_spans
    from profilehmm.aligner.dp.weights import local_odds

    spans = np.zeros(len(block), SPAN)
    spans["start"], spans["stop"] = block.offsets[:-1], block.offsets[1:]
    spans["length"], spans["skips_null2"] = block.lengths, True
    return align_spans([model], local_odds([model]), block, spans[block.lengths > 0], True)


def _seed_of(model: Profile, path: PathLike) -> tuple[MSA, Indices]:
    """The alignment that the profile was built from, and its match columns."""
    from profilehmm.builder.annotation import checksum

    if model.checksum is None or model.columns is None:
        raise InputError(f"{model.name} has no CKSUM or no MAP, which --mapali needs")
    msa, columns = next(read_alignment_file(path, model.alphabet, as_hmmer=True)), model.columns - 1
    if checksum(msa) != model.checksum:
        raise InputError(f"{model.name} was not built from {label(path)}: the checksums differ")
    if (np.diff(columns, prepend=-1, append=msa.width) <= 0).any():
        raise InputError(f"the MAP of {model.name} does not fit the columns of {label(path)}")
    return msa, columns.astype(np.int64)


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
