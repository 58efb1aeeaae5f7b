import pytest

import profilehmm as ph
from tests.cli.running import run


@pytest.mark.parametrize(
    ("model", "options", "taken"),
    [("casino", [], "casino"), ("coin", ["--name", "mine"], "mine"), ("genes", [], "genes")],
)
def test_a_name_clash_is_found_before_the_sequences_are_read(tmp_path, model, options, taken):
    ph.save(ph.load("coin").replace(name=taken), db := tmp_path / "models.db")
    result = run("train", model, tmp_path / "absent.fa", "-o", db, *options)
    assert taken in result.stderr
    assert "--replace" in result.stderr


def test_the_defaults_refine_and_smooth_and_a_model_may_be_replaced(tmp_path):
    ph.save(ph.load("casino"), db := tmp_path / "models.db")
    run("train", "casino", "--db", db, "--sequence", "1212666", "-o", db, "--replace")
    trained = ph.load("casino", db=db)
    assert trained.to_dict() == ph.load("casino").fit(["1212666"], restarts=0).model.to_dict()
    assert trained.emissions.min() > 0.01
