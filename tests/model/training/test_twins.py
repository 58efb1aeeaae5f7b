import numpy as np
import pytest

import profilehmm as ph
from profilehmm import catalog
from profilehmm.api.inputs.symbols import as_hmm
from profilehmm.model import lengths
from profilehmm.model.training.twins import twins

BLANK = catalog.get("casino").replace(emissions=np.full((2, 6), 1 / 6))


def named(model, labelled=()):
    return [model.states[state] for state in twins(model, np.array(labelled, int))]


@pytest.mark.parametrize("name", [*catalog.names(), "alignments/motif.fa"])
def test_ready_made_models_and_profiles_have_none(name):
    assert named(as_hmm(ph.load(name))) == []


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"start": [1, 0]},
        {"emissions": [[1 / 6] * 6, [0.167, 0.166] * 3]},
        {"order": 1, "emissions": np.full((2, 6, 6), 1 / 6)},
        {"tied_emissions": [["fair", "loaded"]]},
        {"transitions": [[0.9, 0.05], [0.1, 0.8]], "end": [0.05, 0.1]},
    ],
)
def test_states_that_all_emit_alike_are_twins(changes):
    assert named(BLANK.replace(**changes)) == ["fair", "loaded"]


def test_a_slight_difference_or_a_known_label_tells_states_apart():
    assert named(BLANK.replace(emissions=[[1 / 6] * 6, [0.16] * 5 + [0.2]])) == []
    assert named(BLANK, labelled=[0]) == []
    assert named(BLANK.replace(labels=["die", "die"]), labelled=[0]) == ["fair", "loaded"]


def test_twins_are_found_through_silent_states_and_tied_copies_are_none():
    length = lengths.at_least(3, 10)
    assert len(named(BLANK.with_length("loaded", length))) == 4
    assert named(catalog.get("casino").with_length("loaded", lengths.at_least(30, 999))) == []


def test_what_comes_before_tells_states_apart():
    stops = ph.HMM(
        states=["T", "A", "G", "TAA", "TGA"],
        alphabet="dna",
        start={"T": 1},
        transitions={
            "T": {"A": 0.5, "G": 0.5},
            "A": {"TAA": 1},
            "G": {"TGA": 1},
            "TAA": {"T": 1},
            "TGA": {"T": 1},
        },
        emissions=[{base: 1} for base in "TAGAA"],
    )
    assert named(stops) == []
