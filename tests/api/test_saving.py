"""What would stop a save is found before the work."""

import pytest

import profilehmm as ph
from profilehmm.api.inputs.models import check_can_save, names_database


@pytest.fixture
def library(tmp_path):
    """A database whose name does not say that it is one."""
    ph.save(ph.load("casino"), tmp_path / "models.db")
    return (tmp_path / "models.db").rename(tmp_path / "models.hmm")


def test_a_database_is_added_to_whatever_its_name(library):
    assert names_database(library)
    ph.save(ph.load("coin"), library, force=True)
    assert [model.name for model in ph.load_all(library)] == ["casino", "coin"]


def test_a_stored_name_is_refused_unless_it_is_to_be_replaced(library):
    before = library.read_bytes()
    with pytest.raises(ph.InputError, match="already holds 'casino'"):
        check_can_save(library, ["coin", "casino"])
    check_can_save(library, ["coin", "casino"], replace=True)
    check_can_save(library, ["coin"])
    assert library.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "names", "cause"),
    [
        ("new.db", ["a", "a"], "two of the models"),
        ("new.db", [" "], "needs a name"),
        ("missing/new.db", ["a"], "folder does not exist"),
        ("missing/new.hmm", ["a"], "folder does not exist"),
    ],
)
def test_a_new_file_is_judged_without_being_made(tmp_path, name, names, cause):
    with pytest.raises(ph.InputError, match=cause):
        check_can_save(tmp_path / name, names, replace=True)
    for to in (tmp_path / "new.db", tmp_path / "new.hmm", None, "-"):
        check_can_save(to, ["a", "b"])
    assert not list(tmp_path.iterdir())
