import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from Bio import AlignIO

import profilehmm as ph
from profilehmm.builder import RECIPES
from tests.builder.alignments import assert_same_probabilities, msa_of

ALIGNMENTS = Path(__file__).parents[2] / "alignments"
GLOBIN = ALIGNMENTS / "globin.sto"
CURATED = """# STOCKHOLM 1.0
#=GF ID   Zinc
#=GF AC   PF99999.1
#=GF DE   A finger
#=GF GA   25.00 20.00;
#=GF CL   CL0361
#=GF NE   PF00001;
one    YKCPECGKSFSQ
two    HKCE-CGKAFNR
three  FQCRICMRNFSR
#=GC RF xxxxxxxxxx..
//
"""


@pytest.fixture
def curated(tmp_path):
    (tmp_path / "zinc.sto").write_text(CURATED)
    return tmp_path / "zinc.sto"


def test_every_kind_of_source_gives_one_profile():
    alignment = AlignIO.read(GLOBIN, "stockholm")
    rows = [str(record.seq) for record in alignment]
    for source in (str(GLOBIN), alignment, rows, msa_of(rows)):
        assert_same_probabilities(ph.build(source), ph.build(GLOBIN), 0)


def test_the_family_carries_over_and_cutoffs_choose_hmmer(curated):
    profile = ph.build(curated)
    assert (profile.name, profile.accession) == ("Zinc", "PF99999.1")
    assert (profile.description, profile.clan, profile.nested) == (
        "A finger",
        "CL0361",
        ("PF00001",),
    )
    assert profile.cutoffs == {"GA": (25, 20)}
    assert len(profile) == 12


@pytest.mark.parametrize(
    "options", [{"recipe": "hmmer"}, {"recipe": RECIPES["hmmer"]}, {"symfrac": 0.5}, {"name": "Z"}]
)
def test_cutoffs_stay_while_the_scores_do(curated, options):
    assert ph.build(curated, **options).cutoffs


@pytest.mark.parametrize(
    "options", [{"recipe": "robust"}, {"hand": True}, {"recipe": "hmmer", "weights": "none"}]
)
def test_other_scores_drop_the_cutoffs_with_a_warning(curated, options):
    with pytest.warns(ph.InputWarning, match="cutoffs of Zinc"):
        assert not ph.build(curated, **options).cutoffs


def test_threads_keep_the_order_and_the_results():
    alone, together = (list(ph.build_all(ALIGNMENTS, cpu=cpu)) for cpu in (1, 3))
    assert [p.name for p in together] == sorted(path.stem for path in ALIGNMENTS.iterdir())
    for one, other in zip(alone, together, strict=True):
        assert_same_probabilities(one, other, 0)
        assert one.calibration == other.calibration


def test_building_streams():
    endless = (replace(msa_of(["MKTEW"]), name=f"f{n}") for n in itertools.count())
    first = itertools.islice(ph.build_all(endless, cpu=2), 3)
    assert [profile.name for profile in first] == ["f0", "f1", "f2"]


def test_a_folder_may_hold_what_was_built_from_it(tmp_path):
    shutil.copy(GLOBIN, tmp_path)
    ph.save(ph.build(GLOBIN), tmp_path / "globin.hmm")
    assert [profile.name for profile in ph.build_all(tmp_path)] == ["globin"]
    with pytest.raises(ph.InputError, match=r"globin\.hmm holds no alignments"):
        ph.build(tmp_path / "globin.hmm")


def test_names(tmp_path):
    assert ph.build(GLOBIN, name=" my  globin").name == "my_globin"
    with pytest.raises(ph.InputError, match="blank"):
        ph.build(GLOBIN, name=" ")
    with pytest.raises(ph.InputError, match="-n can name only one"):
        list(ph.build_all(ALIGNMENTS, name="one"))
    copy = shutil.copy(GLOBIN, tmp_path / "copy.sto")
    with pytest.raises(ph.InputError, match=r"named 'globin', in .*globin\.sto and .*copy\.sto"):
        list(ph.build_all([GLOBIN, copy]))


def test_refusals_name_the_file_and_the_cure():
    with pytest.raises(ph.InputError, match="use build_all"):
        ph.build(ALIGNMENTS)
    with pytest.raises(ph.InputError, match=r"globin\.sto: .*--hand needs an RF line"):
        ph.build(GLOBIN, hand=True)
    with pytest.raises(ph.InputError, match="use robust, hmmer, textbook"):
        ph.build(GLOBIN, recipe="best")
