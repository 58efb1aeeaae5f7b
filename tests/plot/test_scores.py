import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from matplotlib import pyplot as plt

import profilehmm as ph
from profilehmm import plot
from profilehmm.plot.score_layout import arranged, chance_bits
from tests.hits.findings import made
from tests.plot.looking import assert_tidy, colour_at, key, labels, pixels, written


def table_of(bits):
    bits = np.array(bits, float)
    names = [
        [f"{stem}{n}" for n in range(size)] for stem, size in zip("sm", bits.shape, strict=True)
    ]
    return ph.ScoreTable(*names, bits, np.ones(bits.shape, int))


@pytest.mark.parametrize(
    "shape", [(7, 1), (1, 7), (30, 10), (4000, 1), (2, 81), (81, 2), (4000, 500)]
)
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


def noise(shape):
    """As the Forward scores of unrelated sequences: each bit more is half as likely."""
    return np.random.default_rng(0).exponential(1 / np.log(2), shape) - 4


def captions(axis):
    return [label.get_text() for label in axis.get_ticklabels(minor=True)]


@pytest.mark.parametrize("shape", [(80, 80), (60, 3000), (1000, 3000)])
def test_noise_draws_no_diagonal(shape):
    bits = noise(shape) + 2
    rows, columns = arranged(bits, chance_bits(bits.size), (80, 80), rank=False)
    drawn = bits[np.ix_(np.concatenate(rows.parts), np.concatenate(columns.parts))]
    winners = drawn.argmax(axis=1)
    assert (drawn.max(axis=1) > 5).mean() > 0.3
    assert 0.35 < (np.diff(winners) > 0).mean() < 0.65


@pytest.mark.parametrize(("shape", "stem"), [((1, 2766), "m"), ((2766, 1), "s")])
def test_the_leaders_of_thousands_are_named_bars(shape, stem):
    bits = noise(shape)
    bits.flat[[1500, 7]], bits.flat[100:140] = (331, 90), 30
    ax = plot.scores(table_of(bits))
    assert labels(ax.yaxis)[:3] == [f"{stem}1500", f"{stem}7", f"{stem}100"]
    assert written(ax)[:2] == ["331.0", "90.0"]
    assert [text.split("\n")[0] for text in captions(ax.yaxis)] == ["17 more", "2,724 more"]
    assert_tidy(ax)


def test_a_large_table_names_its_leaders_though_one_family_has_the_highest():
    bits = noise((3000, 500))
    bits[100:200, 400], bits[2999, 3] = np.arange(300, 400), 50
    ax = plot.scores(table_of(bits))
    assert labels(ax.yaxis) == [*(f"s{n}" for n in range(199, 175, -1)), "s2999"]
    assert labels(ax.xaxis)[:2] == ["m400", "m3"] and written(ax)[0] == "399.0"
    assert captions(ax.yaxis) == ["76 more\nat 21 bits or over", "2,899 more\nunder 21 bits"]
    assert captions(ax.xaxis) == ["475 more\nmodels"]
    assert_tidy(ax)


def test_a_hit_of_an_unnamed_sequence_and_model_can_be_seen():
    bits = np.full((4000, 500), -5.0)
    bits[range(26), range(26)] = np.arange(100, 74, -1)
    ax = plot.scores(table_of(bits))
    red, _, blue = colour_at(ax, ax.get_xlim()[1] - 6.22, 26.4)
    assert "s25" not in labels(ax.yaxis) and red - blue > 60


def test_each_named_sequence_has_its_best_model_named():
    bits = noise((50, 2000))
    bits[range(50), range(0, 2000, 40)] = np.arange(100, 50, -1)
    assert labels(plot.scores(table_of(bits)).xaxis) == [f"m{n}" for n in range(0, 2000, 40)]


def test_leaders_are_named_in_the_given_order_and_on_small_axes_too():
    bits = noise((1000, 500))
    bits[[700, 701, 20], [321, 322, 5]] = 300, 200, 100
    ax = plot.scores(table_of(bits), sort=False)
    assert dict(zip(labels(ax.yaxis), ax.get_yticks(), strict=True)) == {"s700": 701, "s20": 21}
    assert dict(zip(labels(ax.xaxis), ax.get_xticks(), strict=True)) == {"m321": 322, "m5": 6}
    assert_tidy(ax)
    ax = plot.scores(table_of(bits), plt.subplots(figsize=(5, 3), layout="constrained")[1])
    assert (labels(ax.yaxis)[0], labels(ax.xaxis)[0]) == ("s700", "m321")
    assert_tidy(ax)


def test_top_keeps_the_best_sequences_and_their_best_models():
    table = table_of([[1, 2, 3, 4], [40, 0, 0, 0], [0, 80, 0, 90], [0, 0, 30, 0]])
    ax = plot.scores(table, top=2)
    assert (labels(ax.yaxis), labels(ax.xaxis)) == (["s2", "s1"], ["m3", "m0"])
    assert ax.get_title("left") == "best 2 of 4 sequences × best 2 of 4 models"
    assert labels(plot.scores(table, top=2, sort=False).yaxis) == ["s1", "s2"]
    assert labels(plot.scores(table["s2"], top=2).yaxis) == ["m3", "m1"]
    assert written(plot.scores(table, top=1)) == ["90.0"]
    assert plot.scores(table, top=9).get_title("left") == "4 sequences × 4 models"
    assert len(labels(plot.scores(table_of(noise((500, 1))), top=120).yaxis)) == 120
    for top in (0, -1, 2.5):
        with pytest.raises(ph.InputError, match="whole number"):
            plot.scores(table, top=top)


def cells(ax):
    """Each number, after the names of its row and column."""
    rows, columns, numbers = labels(ax.yaxis), labels(ax.xaxis), ax.collections[-1]
    pairs = [(rows[round(y) - 1], columns[round(x) - 1]) for x, y in numbers.get_offsets()]
    return sorted(zip(pairs, numbers.texts, strict=True))


def test_a_dataframe_of_either_form_draws_as_its_table(tmp_path):
    table = table_of([[1, -np.inf], [0, 30], [20, 0]])
    table = ph.ScoreTable(["twin", "s", "twin"], table.models, table.bits, table.lengths)
    wide = table.to_dataframe(wide=True)
    wide.to_csv(tmp_path / "wide.csv")
    frames = [table.to_dataframe(), wide, pd.read_csv(tmp_path / "wide.csv"), wide.convert_dtypes()]
    for frame in frames:
        assert cells(plot.scores(frame)) == cells(plot.scores(table))


def test_hits_draw_each_pairs_best_and_leave_the_other_cells_empty():
    hits = made([(0, 0, 1, 50, 30), (0, 0, 60, 90, 45), (1, 1, 1, 50, 70)])
    first, second = hits.sequences.names[:2]
    ax = plot.scores(hits.to_dataframe("domain"))
    assert dict(cells(ax)) == {(first, "F"): "45.0", (second, "G"): "70.0"}
    assert_tidy(ax)
    scored = {(hit.sequence, hit.model): f"{hit.bits:.1f}" for hit in hits}
    assert dict(cells(plot.scores(hits))) == scored
    assert written(plot.scores(hits.to_dataframe()[:0])) == ["No scores"]


@pytest.mark.parametrize("wrong", [pd.DataFrame({"name": ["a"], "m": [1.0]}), np.eye(2), "x.tsv"])
def test_what_holds_no_scores_is_refused(wrong):
    with pytest.raises(ph.InputError, match="DataFrame"):
        plot.scores(wrong)


def test_one_model_gives_ranked_bars():
    ax = plot.scores(table_of([[-4], [-np.inf], [2000], [20], [21]]))
    assert labels(ax.yaxis) == ["s2", "s4", "s3", "s0", "s1"]
    assert [bar.get_width() for bar in ax.patches[:4]] == pytest.approx([2000, 21, 20, -4])
    assert written(ax)[-1] == "−∞"
    assert ax.patches[2].get_window_extent().width > 0.15 * ax.bbox.width


def test_the_callers_axes_are_used_and_decide_what_fits():
    figure, (left, _) = plt.subplots(1, 2, figsize=(4, 2))
    assert plot.scores(table_of(np.ones((30, 10))), left) is left
    assert 1 < len(labels(left.yaxis)) < 12 and plt.get_fignums() == [figure.number]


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
