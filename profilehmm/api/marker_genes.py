"""`markers`: the single-copy genes of each genome, for its completeness and for a tree."""

from __future__ import annotations

from typing import Unpack

from profilehmm.api.inputs.models import DatabaseSource, ModelSource
from profilehmm.api.inputs.sequence_files import SequenceFiles
from profilehmm.api.inputs.sequences import SequenceSource
from profilehmm.api.search_options import SearchOptions, lists_options
from profilehmm.api.searching import search_to_disk
from profilehmm.hits.markers import GenomeMarkers, Markers


@lists_options
def markers(
    families: ModelSource | DatabaseSource,
    sequences: SequenceSource | SequenceFiles,
    **options: Unpack[SearchOptions],
) -> Markers:
    """Count the copies of single-copy families in each genome, and keep each family's best hit.

    A copy is an included hit of `search`. Completeness and duplication are plain shares of the
    families, not CheckM's estimates, which model lineages and linked genes.

    Args:
        families: The markers: a database, or anything that `load_all` takes.
        sequences: A list of files, a folder, or a file that lists them, with a genome in each file;
            or one genome, as `search` takes it.
        **options: See `SearchOptions`. Here `resolve` is "all" and `max_overlap` 0.5 by default, so
            that a gene counts only for the family that fits it best.

    Returns:
        The tables, and the joined alignment with its partitions.

    Examples:
        >>> found = markers(["alignments/sh2.sto", "alignments/globin.sto"], "examples/queries.fa")
        >>> found.completeness.tolist(), found.to_alignment().names
        ([1.0], ['queries'])
    """
    options["resolve"] = options.get("resolve") or "all"
    if options["resolve"] != "none" and options.get("max_overlap") is None:
        options["max_overlap"] = 0.5  # a protein's neighbouring domains often share a few residues
    stored = search_to_disk(families, sequences, **options).showing(weak=False)
    aligned = options.get("alignments", True)
    genomes = {name: GenomeMarkers.of(own.all_shown(), aligned) for name, own in stored.by_source()}
    return Markers([*genomes], stored.first.families, stored.first.alphabet, [*genomes.values()])
