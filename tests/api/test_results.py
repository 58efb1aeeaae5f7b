"""What every result and model offers, and the objects that stand in for files."""

import pickle
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
from Bio import Align, AlignIO, SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import profilehmm as ph
from tests.api.examples import QUERIES, ROOT, family

NAME = "<b>$x$&"
SH2 = ROOT / "alignments/sh2.sto"


def records(*texts):
    return [SeqRecord(Seq(text), NAME, description=f"{NAME} {NAME}") for text in texts]


@cache
def profile():
    return replace(family("sh2"), name=NAME, description=NAME)


@cache
def hmm():
    rows = [[0.9, 0.1], [0.2, 0.8]]
    tables = {"start": [0.5, 0.5], "transitions": rows, "emissions": rows}
    return ph.HMM(name=NAME, states=[NAME, "other"], alphabet="<&", **tables)


def member():
    return records(profile().consensus)


RESULTS = {
    "profile": profile,
    "hmm": hmm,
    "chain": lambda: ph.MarkovChain.estimate([f"{NAME} b b"], [NAME, "b"], name=NAME),
    "sequences": lambda: ph.read_sequences(member()),
    "msa": lambda: ph.align(profile(), member()),
    "scores": lambda: ph.score(profile(), member()),
    "hits": lambda: ph.scan(profile(), member()),
    "iterated": lambda: ph.iterate(profile(), member(), 2),
    "suggestion": lambda: ph.suggest_cutoffs(SH2, name=NAME)[0],
    "profile path": lambda: profile().viterbi("WYHG"),
    "profile table": lambda: profile().posterior("WYHG"),
    "state path": lambda: hmm().viterbi("<<<&&&&"),
    "segments": lambda: hmm().viterbi("<<<&&&&").segments(),
    "fit": lambda: hmm().fit(["<<<&&&&"], restarts=0),
    "decodings": lambda: ph.decode(hmm(), records("<<<&&&&")),
    "samples": lambda: ph.sample(hmm(), 2, seed=1),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_is_a_frame_renders_and_pickles(kind):
    result = RESULTS[kind]()
    frame, page = result.to_dataframe(), result._repr_html_()
    assert len(frame) and not (frame.dtypes == "object").any()
    assert " at 0x" not in repr(result)
    assert "<b>" not in page and "&lt;b&gt;$x$&amp;" in page and "mathjax_ignore" in page
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    pd.testing.assert_frame_equal(copy.to_dataframe(), frame)


@pytest.mark.filterwarnings("ignore::profilehmm.InputWarning")
@pytest.mark.parametrize(
    "make",
    [
        ph.read_sequences,
        lambda texts: ph.score(profile(), texts),
        lambda texts: ph.scan(profile(), texts),
        lambda texts: ph.decode(profile(), texts),
        lambda texts: ph.sample(profile(), len(texts)),
    ],
)
def test_an_empty_result_has_the_same_columns(make):
    empty, full = make([]), make([profile().consensus])
    assert empty.to_dataframe().empty and "<table" in empty._repr_html_()
    pd.testing.assert_series_equal(empty.to_dataframe().dtypes, full.to_dataframe().dtypes)


def test_a_database_renders_open_or_closed(tmp_path):
    with ph.Database(tmp_path / "x.db", create=True) as db:
        db.add(hmm())
        assert "&lt;b&gt;" in db._repr_html_()
    assert "closed" in db._repr_html_()


def test_a_long_result_renders_briefly():
    assert len(ph.read_sequences(["ACGT" * 10_000] * 100)._repr_html_()) < 10_000
    assert len(ph.load("cpg")._repr_html_()) < 10_000


def test_the_frames_of_models():
    coin = ph.load("coin")
    edges = coin.to_dataframe().set_index(["source", "target"])["probability"]
    assert (edges["begin", "fair"], edges["biased", "fair"]) == (0.5, 0.2)
    assert coin.to_dataframe("emissions").loc["biased"].to_dict() == {"0": 0.25, "1": 0.75}
    how = {"recipe": "textbook", "pseudocounts": "none"}
    first = ph.build(["A", "A", "C", "G"], alphabet="dna", **how).to_dataframe().loc[1]
    assert first.tolist() == [1, 0, 0, -float("inf")]


@pytest.mark.parametrize("call", [ph.score, ph.align, ph.scan, ph.search])
@pytest.mark.parametrize("reader", [AlignIO, Align])
def test_biopython_objects_stand_in_for_files(call, reader):
    wanted = call(SH2, QUERIES).to_dataframe()
    found = call(reader.read(SH2, "stockholm"), SeqIO.parse(QUERIES, "fasta")).to_dataframe()
    shared = wanted.columns.intersection(["sequence", "bits", "aligned", "description"])
    pd.testing.assert_frame_equal(found[shared], wanted[shared])


@pytest.mark.parametrize("reader", [AlignIO, Align])
def test_an_alignment_stands_in_for_its_sequences(reader):
    wanted = ph.score(family("sh2"), SH2)
    for models in ([family("sh2")], [family("sh2"), "casino"]):
        found = ph.score(models, reader.read(SH2, "stockholm"))
        assert (found.sequences, found.bits.tolist()) == (wanted.sequences, wanted.bits.tolist())


def test_records_suit_general_models():
    rolls = records("6666612345")
    assert ph.score("casino", rolls[0]).bits[0, 0] == ph.load("casino").score(rolls[0])
    assert ph.train("casino", iter(rolls), restarts=0).iterations
    assert profile().score(member()[0]) == profile().score(profile().consensus)
