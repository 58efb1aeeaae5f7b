import numpy as np
import pytest
from Bio.Seq import reverse_complement
from matplotlib import pyplot as plt

import profilehmm as ph
from profilehmm import plot
from tests.plot.looking import assert_tidy, colour_at, key, labels, pixels, written


def table_of(bits):
    bits = np.array(bits, float)
    names = [
        [f"{stem}{n}" for n in range(size)] for stem, size in zip("sm", bits.shape, strict=True)
    ]
    return ph.ScoreTable(*names, bits, np.ones(bits.shape, int))


@pytest.mark.parametrize("shape", [(7, 1), (1, 7), (30, 10), (4000, 1), (4000, 500)])
def test_tables_of_any_shape_are_tidy_with_an_outlier_and_infinities(shape):
    bits = np.random.default_rng(0).normal(5, 15, shape)
    bits.flat[:3] = 2000, -np.inf, np.inf
    assert_tidy(plot.scores(table_of(bits)))


@pytest.mark.parametrize("value", [0, -np.inf, -3, 1e-3, 1e7])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2)])
def test_tables_of_one_value_are_tidy(shape, value):
    assert_tidy(plot.scores(table_of(np.full(shape, value))))


def test_colours_are_centred_on_zero_and_an_outlier_leaves_the_rest_visible():
    ax = plot.scores(table_of([[2000, 20, 0, -20, -np.inf]] * 2))
    huge, good, zero, bad, impossible = (colour_at(ax, x, 1.3) for x in range(1, 6))
    assert zero.min() > 240
    assert good[0] - good[2] > 50 and bad[2] - bad[0] > 50
    assert huge.sum() < good.sum() - 200
    assert impossible.tolist() == [200, 200, 200]
    assert written(ax)[:5] == ["2,000", "20.0", "0.0", "−20.0", "−∞"]


def test_a_lone_hit_among_two_million_cells_can_be_seen():
    bits = np.full((4000, 500), -5.0)
    bits[1234, 321] = 80
    ax = plot.scores(table_of(bits), sort=False)
    image, (x, y) = pixels(ax), ax.transData.transform((322, 1235)).astype(int)
    near = image[y - 3 : y + 4, x - 3 : x + 4]
    assert (near[..., 0] - near[..., 2]).max() > 60
    assert not written(ax)


def test_sequences_are_grouped_by_best_model_with_their_own_numbers():
    table = table_of([[1, -2], [0, 30], [20, 0], [50, 9]])
    ax = plot.scores(table)
    assert labels(ax.yaxis) == ["s3", "s2", "s1", "s0"]
    assert written(ax)[::2] == ["50.0", "20.0", "0.0", "1.0"]
    assert labels(plot.scores(table, sort=False).yaxis) == ["s0", "s1", "s2", "s3"]


def test_one_model_gives_ranked_bars():
    ax = plot.scores(table_of([[-4], [-np.inf], [2000], [20], [21]]))
    assert labels(ax.yaxis) == ["s2", "s4", "s3", "s0", "s1"]
    assert [bar.get_width() for bar in ax.patches[:4]] == pytest.approx([2000, 21, 20, -4])
    assert written(ax)[-1] == "−∞"
    assert ax.patches[2].get_window_extent().width > 0.15 * ax.bbox.width


def test_the_callers_axes_are_used_and_decide_what_fits():
    figure, (left, _) = plt.subplots(1, 2, figsize=(4, 2))
    assert plot.scores(table_of(np.ones((30, 10))), left) is left
    assert not written(left) and plt.get_fignums() == [figure.number]


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_the_colour_bar_and_the_names_fit_in_the_callers_figure(layout):
    _, axes = plt.subplots(1, 2, figsize=(9, 3), layout=layout)
    for ax in axes:
        plot.scores(table_of([[1, -np.inf], [30, 4]]), ax)
    for ax in axes:
        assert_tidy(ax)
    assert not axes[0].get_tightbbox().overlaps(axes[1].get_tightbbox())


def test_no_scores_say_so():
    assert written(plot.scores(table_of(np.empty((0, 3))))) == ["No scores"]


def test_distributions_count_what_reaches_the_cutoff_and_what_cannot_be_drawn():
    ax = plot.distributions([25, 2000, 24.9, -np.inf], [-3, 0, 26], cutoff=25)
    assert key(ax) == [
        "4 members\n2 at or above the cutoff\n1 at −∞, not drawn",
        "3 decoys\n1 at or above the cutoff",
        "cutoff, 25.0 bits",
    ]
    assert [steps.get_data().values.sum() for steps in ax.patches] == pytest.approx([0.75, 1])
    assert_tidy(ax)


@pytest.mark.parametrize("groups", [([5], [5]), ([1, 2], []), ([-np.inf], [-np.inf]), ([], [])])
def test_degenerate_distributions_are_tidy(groups):
    assert_tidy(plot.distributions(*groups))


def test_distributions_refuse_nan():
    with pytest.raises(ph.InputError, match="NaN"):
        plot.distributions([np.nan], [1])


def test_decoys_are_seeded_shuffles_of_the_members():
    members = ["6666612345", "1666263646"]
    found = plot.against_decoys("casino", members)
    assert found.members_bits == pytest.approx(ph.score("casino", members).bits[:, 0])
    assert len(found.decoys_bits) == 1000 and found.cutoff is None
    assert (found.decoys_bits == plot.against_decoys("casino", members).decoys_bits).all()
    assert (found.decoys_bits != plot.against_decoys("casino", members, seed=1).decoys_bits).any()


def test_dna_is_scored_on_both_strands_as_its_cutoff_is_applied():
    member = "".join(np.random.default_rng(0).choice([*"ACGT"], 80))
    profile = ph.build([member], alphabet="dna")
    found = plot.against_decoys(profile, [member, reverse_complement(member)], ["AC" * 40])
    [hit] = ph.search(profile, [member])
    assert found.members_bits == pytest.approx([hit.bits] * 2, abs=0.01)
