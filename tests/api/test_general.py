import math
import pickle
from collections import Counter

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import profilehmm as ph
from profilehmm import catalog
from profilehmm.api.decoding import decode
from profilehmm.api.sampling import sample
from profilehmm.api.training import train
from profilehmm.profiles.profile import DD, DM, II, IM, MD, MI, MM

ISLAND = "examples/AL162458_island.fa"
CASINO, COIN = catalog.get("casino"), catalog.get("coin")


def test_the_chains_tell_an_island_from_background():
    inside, outside = catalog.get("cpg-island"), catalog.get("cpg-background")
    table, codes = ph.score(inside, ISLAND, null=outside).columns(), ph.read_sequences(ISLAND).codes
    wanted = np.log2(inside.transitions / outside.transitions)[codes[:-1], codes[1:]].sum()
    assert table["bits"] == pytest.approx([wanted])
    assert table["bits_per_symbol"] == pytest.approx([wanted / 1328])
    assert wanted > 100
    assert inside.score(outside.sample(1328, seed=0).text, null=outside) < -100


@pytest.mark.parametrize("name", ["cpg", "cpg8"])
def test_an_island_is_found(name):
    flank = catalog.get("cpg-background").sample(2000, seed=0).text
    [item] = decode(name, [flank + ph.read_sequences(ISLAND).text(0) + flank])
    [start], [end], labels = item.path.segments(background=False)
    assert (start, end) == pytest.approx((2001, 3328), abs=250)
    assert labels == ["CpG_island"]


@pytest.mark.parametrize("gap", [300, 200_000])
def test_a_gap_in_the_assembly_is_no_island(gap):
    island = ph.read_sequences(ISLAND).text(0)
    path = catalog.get("cpg").viterbi("N" * gap + island + "N" * gap)
    [start], [end], _ = path.segments(background=False)
    assert gap < start < end - 1000 < end <= gap + 1328


def test_models_are_ranked_and_those_of_other_alphabets_left_out():
    honest = CASINO.replace(name="honest", start=[1, 0], transitions=np.eye(2))
    table = ph.score([CASINO, catalog.get("cpg"), honest, COIN], ["6666", "1234", ""]).columns()
    assert table["sequence"].tolist() == ["seq1", "seq1", "seq2", "seq2", "seq3", "seq3"]
    assert table["model"][:4].tolist() == ["casino", "honest", "honest", "casino"]
    assert table["bits"][:3] == pytest.approx([CASINO.score("6666"), 0, 0])
    assert np.isnan(table["bits_per_symbol"][4:]).all()
    with pytest.raises(ph.InputError, match="'A' at position 1 is not among"):
        ph.score([CASINO, COIN], ["ACGT"])


def test_the_null_may_come_from_the_sequences():
    bits = ph.score(COIN, ["111", "110"], null="sequences").bits[0, 0]
    assert bits == pytest.approx(COIN.score("111", null=[2 / 8, 6 / 8]))


def test_results_are_frames_and_pickle():
    decoded = pickle.loads(pickle.dumps(decode("casino", SeqRecord(Seq("666"), id="a"))))
    assert repr(decoded) == "<1 sequences decoded by casino>"
    nothing = decode("casino", [])
    for report in ("segments", "summary", "path", "posteriors", "forward"):
        frame = decoded.to_dataframe(report)
        assert frame.dtypes.equals(nothing.to_dataframe(report).dtypes)
        assert set(frame.dtypes.astype(str)) <= {"string", "int64", "float64"}
        assert set(frame.sequence) == {"a"}
    drawn = pickle.loads(pickle.dumps(sample("coin", 2, 5))).to_dataframe()
    assert drawn.shape == (2, 3)
    assert sample("coin", 0).to_dataframe().dtypes.equals(drawn.dtypes)


def test_a_sequence_without_a_path_is_named():
    only_ones = COIN.replace(emissions=[[0, 1], [0, 1]])
    for call in (decode, train, lambda *given: decode(*given, algorithm="posterior")):
        with pytest.raises(ph.InputError, match="sequence 'seq2': coin cannot emit it"):
            call(only_ones, ["11", "10"])


def test_a_profile_is_sampled_as_often_as_its_states_say():
    rng = np.random.default_rng(0)
    steps = np.hstack([rng.dirichlet([3] * ways, 4) for ways in (3, 2, 2)])
    matches, inserts = rng.dirichlet([1] * 4, 3), rng.dirichlet([1] * 4, 4)
    matches[1] = [0, 0.5, 0.5, 0]
    tables = {"match_emissions": matches, "insert_emissions": inserts, "transitions": steps}
    profile = ph.Profile(name="p", alphabet=ph.DNA, **tables)
    drawn, hmm = sample(profile, 100_000, seed=0), ph.HMM.from_profile(profile)
    texts, counts = zip(*Counter(one.text for one in drawn).most_common(100), strict=True)
    expected = np.exp(hmm.log_probabilities(texts)) * len(drawn)
    assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()
    labelled, count = Counter(one[1:] for one in drawn if "i" in one.labels).most_common(1)[0]
    nats = hmm.fit(*([part] for part in labelled), max_iterations=0, restarts=0).log_probability
    assert count == pytest.approx(np.exp(nats) * len(drawn), abs=4 * count**0.5)
    steps[1] = [0, 1, 0, 0, 1, 1, 0]
    with pytest.raises(ph.InputError, match="never ends"):
        sample(ph.Profile(name="p", alphabet=ph.DNA, **tables), 20, seed=0)


def test_samples_are_written_to_paths(tmp_path):
    drawn = sample("casino", 2, 5, seed=0)
    drawn.write(rolls := tmp_path / "rolls.fa", labels := tmp_path / "rolls.labels")
    assert rolls.read_text().split()[1::2] == [one.text for one in drawn]
    assert labels.read_text().split()[1::2] == [one.labels for one in drawn]


def global_probability(profile, codes):
    """The textbook's recurrence, with the begin state as M0."""
    match, insert, delete = np.zeros((3, len(codes) + 1, len(profile) + 1))
    match[0, 0], t = 1, profile.transitions.astype(float)

    def into_match(i, k):
        return match[i, k] * t[k, MM] + insert[i, k] * t[k, IM] + delete[i, k] * t[k, DM]

    for i in range(len(codes) + 1):
        for k in range(len(profile) + 1):
            if i:
                insert[i, k] = match[i - 1, k] * t[k, MI] + insert[i - 1, k] * t[k, II]
                insert[i, k] *= profile.insert_emissions[k, codes[i - 1]]
            if i and k:
                match[i, k] = (
                    into_match(i - 1, k - 1) * profile.match_emissions[k - 1, codes[i - 1]]
                )
            if k:
                delete[i, k] = match[i, k - 1] * t[k - 1, MD] + delete[i, k - 1] * t[k - 1, DD]
    return into_match(-1, len(profile))


@pytest.mark.parametrize("text", ["", "A", "ACACATC", "TTTTTTTTTTTTTTTTTT"])
def test_a_profile_keeps_its_global_score(text):
    profile = ph.load("alignments/motif.fa")
    wanted = math.log2(global_probability(profile, ph.DNA.encode(text))) + 2 * len(text)
    assert ph.HMM.from_profile(profile).score(text) == pytest.approx(wanted, abs=1e-4)


def test_a_mapping_holds_sequences_and_labels_by_name():
    flips, labels = {"0": "0101011111", "1": "111"}, {"1": "bbb", "0": "fffffbbbbb"}
    assert COIN.scores(flips).tolist() == COIN.scores(list(flips.values())).tolist()
    in_order = train(COIN, list(flips.values()), [labels["0"], labels["1"]]).model
    assert train(COIN, flips, labels).model.to_dict() == in_order.to_dict()
    with pytest.raises(ph.InputError, match="differ in 0"):
        train(COIN, flips, {"1": "bbb"})
    with pytest.raises(ph.InputError, match="as a list"):
        COIN.fit(flips, labels)


def test_decoding_to_a_path_follows_its_suffix_and_spares_the_input(tmp_path):
    (rolls := tmp_path / "rolls.fa").write_text(">a\n" + "12345" * 3 + "6" * 12 + "\n")
    ph.write_decoded(CASINO, rolls, out := tmp_path / "runs.csv")
    assert out.read_text().splitlines()[1:] == ["a,1,15,15,fair", "a,16,27,12,loaded"]
    with pytest.raises(ph.InputError, match="also an input"):
        ph.write_decoded(CASINO, rolls, rolls)


@pytest.mark.parametrize("algorithm", ["viterbi", "legal-posterior"])
def test_threads_do_not_change_paths(algorithm):
    rolls = [drawn.text for drawn in sample(CASINO, 6, 40_000, seed=1)]
    one, two = (
        [d.path.text for d in decode(CASINO, rolls, algorithm=algorithm, cpu=n)] for n in (1, 2)
    )
    assert one == two


@pytest.mark.parametrize("batch_bytes", [1, 1000])
def test_gff3_keeps_namesakes_apart(tmp_path, monkeypatch, batch_bytes):
    monkeypatch.setattr("profilehmm.api.inputs.symbols.BATCH_BYTES", batch_bytes)
    (rolls := tmp_path / "rolls.fa").write_text(">a\n666666\n>a\n66666666\n")
    with pytest.warns(ph.InputWarning, match="end in _2"):
        ph.write_decoded(CASINO, rolls, out := tmp_path / "runs.gff3")
    lines = out.read_text().splitlines()
    assert {"##sequence-region a 1 6", "##sequence-region a_2 1 8"} <= set(lines)
    assert [line.split()[0] for line in lines if line[0] != "#"] == ["a", "a_2"]
