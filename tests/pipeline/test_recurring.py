"""A protein that an earlier search held is not searched again, and no result changes."""

import pandas as pd
import pytest

import profilehmm as ph
from profilehmm.pipeline import recurring, work
from profilehmm.pipeline.job import Job
from profilehmm.pipeline.kinds.protein import Protein
from profilehmm.pipeline.options import completed
from profilehmm.pipeline.several import search_each
from profilehmm.pipeline.stream import Search
from profilehmm.profiles.library import Library


@pytest.fixture(scope="module")
def library():
    return Library.of(ph.load_all("alignments/globin.sto") + ph.load_all("alignments/sh2.sto"))


@pytest.fixture(scope="module")
def genomes():
    proteins = ph.read_sequences("examples/queries.fa")
    half = len(proteins) // 2
    return [proteins.part(0, half + 1), proteins, proteins.part(half, len(proteins)), proteins]


def searched(library, query, genome, memory):
    job = Job(library, Protein(completed({"evalue": 1})))
    blocks = [genome.part(0, 1), genome.part(1, len(genome))]
    return Search(job, query, lambda _: None, memory).run(blocks, 2, None, False).whole()


@pytest.mark.parametrize("most_bytes", [recurring.MOST_BYTES, 0])
@pytest.mark.parametrize("query", ["sequence", "profile"])
def test_results_are_those_of_separate_searches(library, genomes, query, most_bytes, monkeypatch):
    monkeypatch.setattr(recurring, "MOST_BYTES", most_bytes)
    monkeypatch.setattr(work, "FILTERED_CELLS", 1 << 20)
    memory = recurring.RecurringProteins()
    for genome in genomes:
        found, alone = (searched(library, query, genome, own) for own in (memory, None))
        pd.testing.assert_frame_equal(found.to_dataframe("domain"), alone.to_dataframe("domain"))
        assert [str(hit.domains[0].alignment) for hit in found] == [
            str(hit.domains[0].alignment) for hit in alone
        ]
    assert len(found) >= 2


def test_each_protein_is_searched_once(library, genomes):
    memory = recurring.RecurringProteins()
    costs = [searched(library, "sequence", genome, memory).costs for genome in genomes]
    assert sum(own["recurring proteins"].passed for own in costs) == len(genomes[-1])
    assert "ungapped filter" not in costs[-1]


def test_a_file_is_spared_even_if_it_is_cut_before_the_last_one_is_searched(library, genomes):
    job = Job(library, Protein(completed({})))
    first, second = search_each(job, "profile", [genomes[-1:]] * 2, lambda _: None, 4, None)
    assert second.first.costs["recurring proteins"].passed == 0
    assert second.whole().to_dataframe("domain").equals(first.whole().to_dataframe("domain"))
