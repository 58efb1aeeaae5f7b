"""Single sequences in the place of families, as in phmmer."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from profilehmm import builder, catalog
from profilehmm.api.inputs.families import Families, open_families
from profilehmm.api.inputs.model_files import ModelFile, model_files
from profilehmm.api.inputs.models import open_store
from profilehmm.api.inputs.name_lists import lists_names
from profilehmm.api.inputs.sequences import read_sequences
from profilehmm.api.inputs.sources import origin_of
from profilehmm.api.search_options import SearchOptions
from profilehmm.arrays import distinct
from profilehmm.builder.recipe import RECIPES, Recipe
from profilehmm.database import ModelCollection
from profilehmm.errors import InputError
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.formats.biopython import SEQUENCE_FORMATS
from profilehmm.sequences.formats.records import open_batches
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order


@contextmanager
def open_queries(
    source: Any, options: SearchOptions, recipe: Recipe = RECIPES["hmmer"]
) -> Iterator[tuple[Families, Sequences | None]]:
    """The families to search with; and, if each is the profile of one sequence, those sequences.

    Several records are an alignment unless `queries` is set, even if they have no gaps.
    """
    queries, db, cpu = options.get("queries"), options.get("db"), options.get("cpu")
    alphabet = None if options.get("translate") else options.get("alphabet")
    if queries and db is not None:
        raise InputError("--queries are sequences, not names in a database: drop --db")
    origin, block = origin_of(source), None
    with ExitStack() as cleanup:
        store = None if db is None else cleanup.enter_context(open_store(db))
        if not queries and _names_a_file(source, store):
            files = model_files(source, cleanup)  # a tar archive has several
            source = [file.path for file in files] if files[1:] else files[0].path
            is_list = store is not None and lists_names(files[0], store)
            queries = not (files[1:] or is_list) and _holds_one_sequence(files[0])
        if queries or _is_unaligned(source):
            block = _without_empty(read_sequences(source, alphabet), origin)
            source = query_profiles(block, origin, recipe, cpu)
        yield cleanup.enter_context(open_families(source, store, alphabet)), block


def _names_a_file(source: object, store: ModelCollection | None) -> bool:
    """Whether the source is a file. A model's name wins over a file's, as in `load_all`."""
    if isinstance(source, str) and store is not None:
        if store.find(source):
            return False
    elif not isinstance(source, str | os.PathLike) or source in catalog.names():
        return False
    return source == "-" or (os.path.exists(source) and not os.path.isdir(source))  # noqa: PTH110, PTH112


def _holds_one_sequence(file: ModelFile) -> bool:
    if file.content != "alignments":
        return False
    with open_batches(file.path, None) as (format, batches):
        if format != "fasta" and format not in SEQUENCE_FORMATS:
            return False
        sizes = filter(None, map(len, batches))
        return next(sizes, 0) == 1 and next(sizes, 0) == 0


def _is_unaligned(source: object) -> bool:
    return isinstance(source, Sequences) or type(source).__module__ in ("Bio.Seq", "Bio.SeqRecord")


def _without_empty(block: Sequences, origin: str) -> Sequences:
    kept = np.flatnonzero(block.lengths).tolist()
    if not kept:
        raise InputError(f"{origin} holds no query sequences, or only records with no residues")
    if len(kept) == len(block):
        return block
    note = "%s: left out %d of %d queries, which are empty"
    logging.getLogger("profilehmm").info(note, origin, len(block) - len(kept), len(block))
    names, descriptions = [block.names[i] for i in kept], [block.descriptions[i] for i in kept]
    return Sequences(block.alphabet, names, descriptions, block.codes, distinct(block.offsets))


def query_profiles(block: Sequences, origin: str, recipe: Recipe, cpu: int | None) -> list[Profile]:
    """The profile of each sequence, as phmmer makes it."""

    def profile(index: int) -> Profile:
        about = block.names[index], block.descriptions[index]
        try:
            return builder.single_sequence(block.residues(index), block.alphabet, *about, recipe)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None

    return list(in_order(profile, range(len(block)), cpu))
