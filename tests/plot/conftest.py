import matplotlib
import pytest
from matplotlib import pyplot as plt

import profilehmm as ph

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def motif():
    return ph.build("alignments/motif.fa", symfrac=0.7)


@pytest.fixture(scope="session")
def sh3():
    return ph.build("alignments/sh3.sto")
