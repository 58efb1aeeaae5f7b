"""jackhmmer's rounds, each kept whole for its report. Unlike `iterate`, it streams the targets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from profilehmm.alphabet import PROTEIN
from profilehmm.api.hmmer_searches import HmmerSearch
from profilehmm.api.inputs.hmmer import QUERY_RESIDUES, SequenceFile, single_profiles
from profilehmm.api.iterating import QueryState, Round, headed_by
from profilehmm.arrays import pick, slices
from profilehmm.builder.recipe import Recipe
from profilehmm.hits.by_query import Queries
from profilehmm.hits.formats.hmmer_report import Searched
from profilehmm.io.spill import SpillFile
from profilehmm.io.streams import label
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.msa import MSA
from profilehmm.threads import in_order

_QUERIES_AT_ONCE = 100  # each may hold a temporary file open


class WholeRound(NamedTuple):
    """One round of one query."""

    counts: Round
    profile: Profile  # that it searched with
    queries: Queries  # under that profile's name
    searched: Searched
    marks: str  # for each hit: + if it is newly included, - if it no longer is, or a space
    alignment: MSA
    accessions: list[str]  # of the alignment's rows


def jackhmmer(
    queries: SequenceFile, search: HmmerSearch, recipe: Recipe, iterations: int
) -> Iterator[Iterable[WholeRound]]:
    """The rounds of each query sequence. Many queries share each pass over the targets."""
    search.sequences.is_read_again = True
    for block in queries.blocks([PROTEIN], QUERY_RESIDUES):
        for rows in slices(len(block), _QUERIES_AT_ONCE):
            part = block.part(rows.start, rows.stop)
            starts, kept = single_profiles(part, label(queries.path), recipe, search.cpu)
            active = [
                QueryState(index, profile, part.residues(row), recipe.but(hand=True))
                for index, (profile, row) in enumerate(zip(starts, kept, strict=True))
            ]
            rounds = [SpillFile[WholeRound]() for _ in active]
            for number in range(1, iterations + 1):
                if not (active := [state for state in active if not state.converged]):
                    break
                results = search.run(Library.of([state.profile for state in active]))
                found = ((own, r.searched) for r in results for own in r.queries.each())
                advance = partial(_advance, starts, number, number == iterations)
                done = in_order(advance, zip(active, found, strict=True), search.cpu)
                for state, whole in zip(active, done, strict=True):
                    rounds[state.index].add(whole)
            yield from rounds


def _advance(
    starts: list[Profile],
    number: int,
    is_final: bool,
    job: tuple[QueryState, tuple[Queries, Searched]],
) -> WholeRound:
    state, (queries, searched) = job
    start, profile, found = starts[state.index], state.profile, queries.found
    assert state.codes is not None
    msa, accessions = queries.alignment()
    msa = replace(msa, name=start.name, accession=start.accession, description=start.description)
    msa = replace(headed_by(state.codes, msa), name=f"{start.name}-i{number}")
    assert msa.confidence is not None
    msa.confidence[0] = ord(".")  # the query was not aligned, and has no posterior probabilities
    msa = replace(msa, confidence=msa.confidence if len(msa) > 1 else None)

    names, flags = pick(found.sequences.names, found.hits["sequence"]), found.hits["significant"]
    changes = flags.astype(int) - np.array([name in state.included for name in names], int)
    included = Counter(set(pick(names, np.flatnonzero(flags))))
    counts = state.advance(number, included, msa, is_final)
    marks, accessions = "".join(pick(" +-", changes)), [start.accession, *accessions]
    counts = counts._replace(new=marks.count("+"))  # a repeated name counts each time
    return WholeRound(counts, profile, queries, searched, marks, msa, accessions)
