import ast
import importlib
import pkgutil
from pathlib import Path

import profilehmm as ph


def test_no_submodule_hides_a_public_name():
    for module in pkgutil.walk_packages(ph.__path__, "profilehmm."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    stub = ast.parse(Path(ph.__file__).with_suffix(".pyi").read_text())
    promised = {
        alias.name: getattr(
            importlib.import_module(f".{line.module or ''}", ph.__name__), alias.name
        )
        for line in stub.body
        for alias in line.names
    }
    assert set(promised) == set(ph.__all__)
    assert [name for name, value in promised.items() if getattr(ph, name) is not value] == []
