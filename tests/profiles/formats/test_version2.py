import io
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer.plan7 import HMMFile

import profilehmm as ph
from profilehmm.api.pressing import press
from profilehmm.errors import InputError
from profilehmm.profiles.formats.hmmer import read_profiles
from profilehmm.profiles.formats.hmmer.pressed import open_pressed


def version_2_text(letters, nodes):
    rng = np.random.default_rng(0)

    def scores(count, low=-4000, high=2000):
        return " ".join(map(str, rng.integers(low, high, count)))

    size = len(letters)
    lines = ["HMMER2.0  [2.3.2]", "NAME  old", "DESC  ", f"LENG  {nodes}"]
    lines += [f"ALPH  {'Nucleic' if size == 4 else 'Amino'}", "RF yes", "CS no", "MAP yes"]
    lines += ["COM   hmmbuild a b", "NSEQ  0", "CKSUM 12", "GA 25.0 20.0;", "NULT -4 -8455"]
    lines += [f"NULE {scores(size, -500, 500)}", "EVD -41.9 0.2", f"HMM {' '.join(letters)}"]
    lines += [" m->m m->i m->d i->m i->i d->m d->d b->m m->e", " -50 * -4880"]
    for node in range(1, nodes + 1):
        steps = f"-59 -5644 -5644 {'* *' if node == 2 else scores(2, -2000, 0)} -701 -1378 * *"
        lines += [f"{node} * {scores(size - 1)} {2 * node}", f" x {scores(size)}"]
        lines.append(f" - {steps if node < nodes else '* * * * * * * * 0'}")
    return "\n".join([*lines, "//\n"])


@pytest.mark.parametrize(
    ("letters", "nodes"), [("ACGT", 30), (ph.PROTEIN.letters, 30), ("ACGT", 1)]
)
def test_it_reads_and_is_calibrated_as_in_hmmer(tmp_path, letters, nodes):
    (path := tmp_path / "old.hmm").write_text(version_2_text(letters, nodes))
    ours, theirs = ph.load(path), HMMFile(io.BytesIO(path.read_bytes())).read()
    np.testing.assert_allclose(ours.match_emissions, np.array(theirs.match_emissions)[1:], 1e-6)
    np.testing.assert_allclose(ours.insert_emissions, np.array(theirs.insert_emissions), 1e-6)
    np.testing.assert_allclose(ours.transitions, np.array(theirs.transition_probabilities), 1e-6)
    np.testing.assert_allclose(ours.calibration, theirs.evalue_parameters.as_vector(), atol=1e-3)
    assert (ours.consensus, ours.reference) == (theirs.consensus, theirs.reference)
    assert (ours.cutoffs["GA"], ours.checksum, ours.columns[-1]) == ((25, 20), None, 2 * nodes)
    press(str(path))
    assert open_pressed(path).library().names == ["old"]


TEXT = version_2_text("ACGT", 3).encode()


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 30), st.binary(max_size=3) | st.just(b"99999"))
def test_damage_gives_our_error_or_valid_profiles(tmp_path_factory, start, length, patch):
    path = tmp_path_factory.getbasetemp() / "damaged.hmm"
    path.write_bytes(TEXT[:start] + patch + TEXT[start + length :])
    try:
        with warnings.catch_warnings(action="error"):
            [profile] = read_profiles(path)
    except InputError as error:
        assert "damaged.hmm" in str(error)
    else:
        assert profile.match_emissions.sum(axis=1) == pytest.approx(1)
