import shutil
import warnings
from dataclasses import replace

import numpy as np
import pytest
from Bio import AlignIO
from Bio.Seq import reverse_complement

import profilehmm as ph
from tests.api.examples import ROOT, family
from tests.cli.running import run


def rows(chosen, name="sh2", of="sh2"):
    msa = next(ph.read_alignments(ROOT / f"alignments/{of}.sto"))
    names = [f"{name}_{i}" for i in range(len(chosen))]
    return ph.MSA(name=name, alphabet=msa.alphabet, names=names, rows=msa.rows[list(chosen)])


def suggested(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = ph.suggest_cutoffs(*arguments, **options)
    return found, [str(warning.message) for warning in caught]


def test_each_member_is_scored_without_itself_or_its_copy():
    [found], _ = suggested(rows([0, 1, 2, 3, 4, 0]))
    first = rows([0]).unaligned().text(0).ljust(400, "X")
    expected = ph.build(rows([1, 2, 3, 4])).score(first)
    assert found.members_bits[[0, 5]] == pytest.approx(expected, abs=0.01)
    assert expected < found.profile.score(first) - 10


def test_without_decoys_the_noise_is_chance():
    [found], said = suggested(rows(range(11)))
    gathering, trusted, noise = (found.profile.cutoffs[k].sequence for k in ("GA", "TC", "NC"))
    assert 18 < noise < 26 and not said
    assert trusted == pytest.approx(found.members_bits.min(), abs=0.01)
    assert gathering == pytest.approx((trusted + noise) / 2, abs=0.02)


def test_decoys_raise_the_cutoff_and_a_mislabelled_one_is_named():
    msa = rows(range(11))
    [plain], _ = suggested(msa)
    consensus = plain.profile.consensus
    pieces = [consensus[:size] for size in range(10, len(consensus))]
    weakest = plain.members_bits.min()
    near = [piece for piece in pieces if plain.profile.score(piece) < weakest - 1][-1]
    [found], said = suggested(msa, [near, consensus])
    assert plain.cutoff < plain.profile.score(near) < found.cutoff <= weakest
    assert (found.missed, found.taken) == ([], ["seq2"])
    assert len(said) == 1 and "takes decoys (1): seq2" in said[0]


@pytest.mark.parametrize("suffix", ["", "/5-81"])
def test_members_among_the_decoys_are_left_out_but_namesakes_are_not(suffix):
    msa = rows(range(10))
    members, names = msa.unaligned(), msa.names
    msa = replace(msa, names=[name + suffix for name in names])
    proteome = {name: "MKVL" + members.text(i) for i, name in enumerate(names)}
    [plain], _ = suggested(msa)
    [found], said = suggested(msa, proteome, name="mine")
    assert (found.profile.name, found.cutoff, said) == ("mine", plain.cutoff, [])
    [found], _ = suggested(msa, proteome | {names[0]: rows([10]).unaligned().text(0)})
    assert found.decoys == [names[0]]


def test_a_stranger_among_the_members_is_missed():
    msa = rows(range(11))
    msa.rows[3] = msa.rows[3, ::-1].copy()
    [found], said = suggested(msa)
    assert found.missed == ["sh2_3"] and "misses members (1): sh2_3" in said[0]


def test_families_that_take_each_others_members():
    halves = [rows(range(6), "left"), rows(range(6, 11), "right")]
    _, said = suggested([*halves, rows(range(5), "globin", "globin")])
    [overlap] = [message for message in said if "merge them" in message]
    assert "members of left" in overlap and "members of right" in overlap
    assert "globin" not in overlap
    _, said = suggested([replace(half, clan="CL1") for half in halves])
    assert not any("merge them" in message for message in said)


def test_the_command_stores_cutoffs_and_checks_the_database(tmp_path):
    db, mine = tmp_path / "own.db", tmp_path / "mine.fa"
    ph.save([family("sh2"), family("globin")], db)
    mine.write_text(
        "".join(f">m{i}\n{ph.PROTEIN.decode(r)}\n" for i, r in enumerate(rows(range(11)).rows))
    )
    result = run(
        "cutoff", mine, "--decoys", "-", "--save-profile", db, stdin=">d\nMKVLEWHPQRSTLLIF\n"
    )
    assert "sh2 takes 11 of the 11 members of mine" in result.stderr
    assert "mine takes the consensus of sh2" in result.stderr and "globin" not in result.stderr
    table = dict(zip(*(line.split("\t") for line in result.stdout.splitlines()), strict=True))
    assert ph.load("mine", db=db).cutoffs["GA"] == pytest.approx([float(table["gathering"])] * 2)
    assert len(ph.search("mine", mine, db=db, cutoff="GA")) == 11
    assert "--replace" in run("cutoff", mine, "--save-profile", db).stderr
    assert run("cutoff", mine, "--save-profile", db, "--replace").exit_code == 0
    assert "also an input" in run("cutoff", mine, "--save-profile", mine, "--force").stderr


@pytest.mark.filterwarnings("ignore:.*holds no sequences")
def test_refusals():
    noise = np.random.default_rng(0).integers(0, 20, (4, 60)).astype(np.uint8)
    for source, decoys, message in [
        (rows([0, 0]), None, "two different members"),
        (replace(rows(range(4)), rows=noise), None, "above chance"),
        ([rows(range(4)), ROOT / "alignments/motif.fa"], None, "all of protein"),
        (rows(range(4)), [], "no sequences among the decoys"),
    ]:
        with pytest.raises(ph.InputError, match=message):
            ph.suggest_cutoffs(source, decoys)


def test_a_folder_or_a_biopython_alignment_is_taken_as_by_build(tmp_path):
    shutil.copy(ROOT / "alignments/sh2.sto", tmp_path)
    [from_folder] = ph.suggest_cutoffs(tmp_path)
    [from_memory] = ph.suggest_cutoffs(AlignIO.read(tmp_path / "sh2.sto", "stockholm"))
    assert from_folder.cutoff == from_memory.cutoff


def test_named_families_are_stored_in_turn_and_counted_under_their_new_names(tmp_path):
    db, sh2 = tmp_path / "own.db", ROOT / "alignments/sh2.sto"
    assert run("cutoff", sh2, "--save-profile", db).exit_code == 0
    result = run("cutoff", sh2, "--name", "mine", "--save-profile", db)
    assert "sh2 takes 11 of the 11 members of mine" in result.stderr
    assert "mine takes the consensus of sh2" in result.stderr
    result = run("cutoff", ROOT / "alignments/globin.sto", "--name", "other", "--save-profile", db)
    assert result.exit_code == 0 and "merge them" not in result.stderr
    assert ph.load("other", db=db).cutoffs


@pytest.mark.parametrize(
    ("accession", "inner", "nests"),
    [
        ("PF2.7", "right", True),
        ("PF2.7", "PF2", True),
        ("PF2.7", "PF2.7", True),
        ("PF2.7", "PF2.3", True),
        ("PF2", "PF2.3", True),
        ("PF2.7", "PF20.7", False),
        ("3.40.50.300", "3.40.50.300", True),
        ("3.40.50.300", "3.40.50.720", False),
    ],
)
def test_families_nest_here_as_they_do_in_a_scan(accession, inner, nests):
    left = replace(rows(range(6), "left"), nested=(inner,))
    found, said = suggested([left, replace(rows(range(6, 11), "right"), accession=accession)])
    profiles = [one.profile for one in found]
    assert len(ph.scan(profiles, [family("sh2").consensus], resolve="all")) == 1 + nests
    assert any("merge them" in message for message in said) != nests


def test_a_clan_that_the_database_will_give_the_family_counts(tmp_path):
    (clans := tmp_path / "clans.tsv").write_text(
        "PF00017\tCL0541\tSH2\tsh2\nPF9\tCL0541\tSH2\tmine\n"
    )
    ph.save(family("sh2"), db := tmp_path / "own.db")
    assert run("db", "add", db, clans).exit_code == 0
    assert suggested(rows(range(11), "mine"), db=db)[1] == []


@pytest.mark.parametrize(("name", "advice"), [("own.db", "--replace"), ("own.hmm", "--force")])
@pytest.mark.parametrize("naming", [[], ["--name", "sh2"]])
def test_a_clash_is_found_before_the_work(tmp_path, monkeypatch, name, advice, naming):
    ph.save(family("sh2"), tmp_path / name)
    monkeypatch.setattr(ph, "suggest_cutoffs", lambda *_, **__: pytest.fail("the work began"))
    source = ROOT / "alignments" / ("sh3.sto" if naming else "sh2.sto")
    result = run("cutoff", source, *naming, "--save-profile", tmp_path / name)
    assert result.exit_code == 1 and advice in result.stderr


def test_profiles_go_to_a_text_file_from_standard_input(tmp_path):
    text = (ROOT / "alignments/sh2.sto").read_text()
    run("cutoff", "-", "--name", "mine", "--save-profile", out := tmp_path / "x.hmm", stdin=text)
    assert ph.load(out).name == "mine" and ph.load(out).cutoffs.keys() == {"GA", "TC", "NC"}


def test_a_decoy_that_holds_a_member_exactly_is_that_member_whatever_its_name():
    msa = rows(range(10))
    member = msa.unaligned().text(0)
    decoys = {"whole": f"MKVL{member}GG", "mutant": f"P{member[1:]}", "part": member[:-9]}
    [found], _ = suggested(msa, decoys)
    assert sorted(found.decoys) == ["mutant", "part"]
    [found], _ = suggested(msa, iter(decoys.values()))
    assert sorted(found.decoys) == ["seq2", "seq3"]


@pytest.mark.parametrize(
    ("row", "decoy", "is_member"),
    [
        ("SRC_AVISR/148-230", "sp|P00525|SRC_AVISR", True),
        ("P00525.3/148-230", "sp|P00525|SRC_AVISR", True),
        ("sp|P00525|SRC_AVISR/148-230", "P00525", True),
        ("sp|P00525|SRC_AVISR/148-230", "sp|P00523|SRC_CHICK", False),
    ],
)
def test_uniprot_names_match_by_accession_or_entry_name(row, decoy, is_member):
    msa = rows(range(10))
    revised = "P" + msa.unaligned().text(0)[1:]
    [found], _ = suggested(replace(msa, names=[row, *msa.names[1:]]), {decoy: revised})
    assert found.decoys == ([] if is_member else [decoy])


def test_in_dna_only_the_place_that_holds_a_member_is_left_out():
    rng = np.random.default_rng(0)
    bases = np.where(rng.random((7, 90)) < 0.1, rng.integers(0, 4, (7, 90)), rng.integers(0, 4, 90))
    *members, other = ("".join("ACGT"[base] for base in row) for row in bases)
    spacer = "".join(rng.choice(list("ACGT"), 400))
    genome = {"chr": spacer.join(["", reverse_complement(members[0]), other, ""])}
    [found], _ = suggested(next(ph.read_alignments(members)), genome)
    expected = ph.search(found.profile, [spacer + other + spacer])[0].bits
    assert found.decoys_bits.tolist() == pytest.approx([expected], abs=2)
