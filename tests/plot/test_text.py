"""Users' text stays text."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import profilehmm as ph
from profilehmm import plot
from profilehmm.plot.style import plain
from tests.plot.looking import assert_tidy

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAME = r"""_$\x$<b>[bold];="'&\$"""
LONG = "W" * 150 + "w" * 150


def shown(ax):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.BytesIO(), format="svg")
    return "\n".join(ElementTree.fromstring(picture.getvalue()).itertext())


def drawings(name, profile):
    profile = replace(profile, name=name)
    hmm = ph.HMM(
        name=name,
        states=[name, "b"],
        alphabet=[name, "y"],
        start=[0.5, 0.5],
        transitions=[[0.9, 0.1], [0.2, 0.8]],
        emissions=[[0.5, 0.5], [0.1, 0.9]],
    )
    block = ph.Sequences.from_texts(ph.PROTEIN, [profile.consensus] * 2, [name, "other"])
    return {
        "heat": lambda: plot.scores(ph.ScoreTable([name, "s"], [name, "m"], np.eye(2), np.eye(2))),
        "bars": lambda: plot.scores(ph.score(profile, block)),
        "emissions": lambda: plot.emissions(profile, last=3),
        "logo": lambda: plot.logo(profile, last=3),
        "domains": lambda: plot.domains(ph.scan(profile, block)),
        "table": lambda: plot.table(hmm, [name, "y"]),
        "posterior": lambda: plot.posterior(hmm, [name, "y"]),
        "states": lambda: plot.states(hmm),
        "training": lambda: plot.training(hmm.fit([[name, "y"]], restarts=0)),
    }


PLOTS = ["heat", "bars", "emissions", "logo", "domains", "table", "posterior", "states", "training"]


@pytest.mark.parametrize("kind", PLOTS)
def test_markup_is_drawn_as_typed(kind, sh3):
    text = shown(drawings(NAME, sh3)[kind]())
    assert text.count(NAME) >= {"heat": 2, "bars": 2, "domains": 3, "posterior": 2}.get(kind, 1)


@pytest.mark.parametrize("kind", PLOTS)
def test_long_names_fit(kind, sh3):
    assert_tidy(drawings(LONG, sh3)[kind]())


def test_a_dollar_gets_no_backslash_where_formulas_are_off():
    with matplotlib.rc_context({"text.parse_math": False}):
        text = shown(plot.scores(ph.ScoreTable([NAME], ["m"], np.ones((1, 1)), np.ones((1, 1)))))
    assert NAME in text


def test_what_cannot_be_drawn_is_spelled_out():
    names = ["a\tb\n\x00\x1b", "é中\udcff"]
    text = shown(plot.scores(ph.ScoreTable(names, ["m"], np.ones((2, 1)), np.ones((2, 1)))))
    assert r"a\tb\n\x00\x1b" in text and r"é\u4e2d\udcff" in text


def test_a_long_name_keeps_both_ends():
    assert plain("start" + "-" * 99 + "end", 11) == "start…--end"
