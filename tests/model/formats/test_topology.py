import pytest

import profilehmm as ph
from profilehmm.model.formats.topology import Topology


@pytest.mark.parametrize(
    ("labels", "kind", "signal_end", "helices", "text"),
    [
        ("III", "soluble", 0, [], "i"),
        ("SSOO", "signal", 2, [], "s1-2o"),
        ("OMMIIMMMO", "membrane", 0, [(2, 3), (6, 8)], "o2-3i6-8o"),
        ("SOMMI", "signal+membrane", 1, [(3, 4)], "s1-1o3-4i"),
    ],
)
def test_a_topology_is_read_from_its_labels(labels, kind, signal_end, helices, text):
    found = Topology(labels)
    assert (found.kind, found.signal_end, found.helices) == (kind, signal_end, helices)
    assert str(found) == text


def test_other_models_have_no_topology():
    with pytest.raises(ph.InputError, match="casino has no topology"):
        ph.decode("casino", ["1266"]).to_dataframe("topology")


def test_a_model_names_its_algorithm_report_and_letters():
    changes = {"algorithm": "posterior", "report": "summary", "label_letters": {"loaded": "!"}}
    model = ph.load("casino").replace(**changes).replace(name="kept")
    rolls = "12345" * 2 + "666166" + "12345" * 2
    assert "l" not in ph.load("casino").viterbi(rolls).text
    [decoded] = decodings = ph.decode(model, [rolls])
    assert (
        decoded.path.text == model.decode([rolls], "posterior")[0].text and "!" in decoded.path.text
    )
    assert "log_probability" in decodings.to_dataframe()
    assert model.labels.encode("f!?").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"algorithm": "best"}, "unknown algorithm"),
        ({"report": ["summary"]}, "unknown report"),
        ({"label_letters": {"loaded": "f"}}, "listed 2 times"),
        ({"label_letters": {"loaded": "?"}}, "one character"),
        ({"label_letters": {"loaded": "LL"}}, "one character"),
        ({"label_letters": {"bent": "b"}}, "is no label"),
    ],
)
def test_faulty_defaults_are_refused(changes, message):
    with pytest.raises(ph.InputError, match=message):
        ph.load("casino").replace(**changes)
