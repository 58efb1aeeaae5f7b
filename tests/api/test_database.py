import dataclasses
import pickle

import pytest

import profilehmm as ph
from profilehmm.alphabet import DNA
from tests.database.samples import assert_same, random_profile

A = random_profile("a", accession="PF00001.3", clan="CL0192", nested=("b",), description="first")
D = random_profile("d", 8, DNA)


@pytest.fixture
def db(tmp_path):
    with ph.Database(tmp_path / "models.db", create=True) as db:
        db.add([A, D], "casino")
        yield db


def test_it_is_a_collection(db):
    assert (len(db), db.names()) == (3, ["a", "d", "casino"])
    assert [model.name for model in db] == db.names()
    assert "PF00001" in db and "b" not in db and 1 not in db
    assert db["casino"].score("16666") == ph.load("casino").score("16666")
    assert db.remove("casino", "PF00001") == 2
    assert repr(db).endswith("models.db: 1 profile (dna)>")


def test_it_can_be_pickled_and_closed(db):
    with pickle.loads(pickle.dumps(db)) as copy:
        assert_same(copy["a"], A)
    assert repr(copy).endswith("closed>")
    with pytest.raises(ph.InputError, match="closed"):
        copy.names()


def test_creation(tmp_path):
    with pytest.raises(ph.InputError, match="does not exist"):
        ph.Database(tmp_path / "new.db")
    with ph.Database(tmp_path / "new.db", create=True) as db, pytest.raises(ph.InputError):
        db.add(A, tmp_path / "absent.hmm")
    assert not list(tmp_path.iterdir())
    ph.Database(tmp_path / "new.db", create=True).close()
    with ph.Database(tmp_path / "new.db") as db:
        assert len(db) == 0


def test_it_can_add_from_itself(db):
    db.add(dataclasses.replace(db[name], name=name + "2") for name in "ad")
    assert db.names()[-2:] == ["a2", "d2"]
    with pytest.raises(ph.InputError, match="to itself"):
        db.add(db.path, replace=True)


def test_dataframe_and_info(db):
    frame = db.to_dataframe()
    assert frame.iloc[0].tolist() == ["a", "profile", "protein", 5, "PF00001.3", "CL0192", "first"]
    assert frame["kind"].tolist() == ["profile", "profile", "hmm"]
    assert db.info()["profiles (dna)"] == db.info()["clans"] == 1
    assert (db.info("a")["GA domain"], db.info("casino")["length"]) == (20.5, 2)
    db.remove(*db.names())
    assert db.to_dataframe().dtypes.equals(frame.dtypes)


def test_seeds_can_give_clans_alone(db, tmp_path):
    (tmp_path / "seed").write_text("# STOCKHOLM 1.0\n#=GF ID d\n#=GF CL CL0007\ns ACGT\n//\n")
    assert db.add_clans(tmp_path / "seed") == (0, 0, 1)
    assert (db["d"].clan, len(db["d"])) == ("CL0007", 8)


def test_an_export_loses_nothing(db, tmp_path):
    with pytest.raises(ph.InputError, match="choose by name"):
        db.export(tmp_path / "all.hmm")
    with pytest.raises(ph.InputError, match="the database itself"):
        db.export(db.path, replace=True)
    assert db.export(tmp_path / "all.db") == 3
    assert db.export(tmp_path / "a.hmm.gz", alphabet="protein") == 1
    assert db.export(tmp_path / "casino.json", kind="hmm") == 1
    assert_same(ph.load("a", db=tmp_path / "all.db"), A)
    assert_same(ph.load(tmp_path / "a.hmm.gz"), A, rtol=1e-5)
    assert ph.load(tmp_path / "casino.json").name == "casino"


def test_it_scans_and_searches(tmp_path):
    with ph.Database(tmp_path / "real.db", create=True) as db:
        db.add("alignments/globin.sto", "alignments/sh3.sto", "coin")
        member = [db["sh3"].consensus.upper()]
        assert len(db.scan(member)) == len(db.search(member)) == 1
        assert "sh3" in db.scan(member).to_dataframe().iloc[0].tolist()
