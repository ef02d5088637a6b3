"""The diagnostic plots draw the numbers that they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import irtlab as irt

MODEL = irt.Model(irt.Logistic(np.linspace(-1, 3, 20), np.tile([0.5, 1], 10)), irt.Normal(1, 2))
DATA = irt.simulate(MODEL, 500, rng=1)


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    plt.close(figure)


def test_item_analysis_names_the_weakest_items(ax):
    table = irt.item_analysis(DATA)
    assert irt.plots.item_analysis(table, ax=ax) is ax
    assert np.allclose(ax.lines[-1].get_xydata(), table[["difficulty", "item_rest"]])
    assert ax.texts[0].get_text() == str(table.item_rest.idxmin())


def test_distractor_bars_are_mean_rest_scores(ax):
    table = irt.distractor_table(DATA)
    assert irt.plots.distractor_table(table, 3, ax=ax) is ax
    assert [bar.get_width() for bar in ax.patches] == table.loc[3].mean_rest.tolist()
    with pytest.raises(ValueError, match="no item q9"):
        irt.plots.distractor_table(table, "q9", ax=ax)


@pytest.mark.parametrize(
    ("name", "drawn", "wanted"),
    [
        ("item_fit", lambda ax: ax.lines[1].get_ydata(), lambda table: table.rmsd),
        ("q3", lambda ax: ax.images[0].get_array().filled(0), lambda table: table.fillna(0)),
        ("dimensionality", lambda ax: ax.lines[0].get_ydata(), lambda t: t.observed.loc[2:10]),
    ],
)
def test_checks_of_fit_are_drawn_from_their_tables(ax, name, drawn, wanted):
    table, plot = getattr(irt, name)(MODEL, DATA), getattr(irt.plots, name)
    assert plot(table, ax=ax) is ax
    assert np.allclose(drawn(ax), wanted(table))
    with pytest.raises(ValueError, match=f"irtlab.{name} returns"):
        plot(MODEL, ax=ax)


def test_only_pairs_beyond_chance_are_marked(ax):
    scores = DATA.scores
    scores.loc[:250, 6] = scores.loc[:250, 4]
    table, pairs = irt.q3(MODEL, scores), irt.local_dependence(MODEL, scores)
    irt.plots.q3(table, pairs, ax=ax)
    marked = ax.lines[0].get_xydata().tolist()
    assert [4, 6] in marked and [6, 4] in marked
    assert len(marked) == 2 * (pairs.p_value < 0.05).sum()
    with pytest.raises(ValueError, match="same model"):
        irt.plots.q3(table.iloc[:5, :5], pairs, ax=ax)


def test_misfitting_items_are_filled_even_with_gaps(ax):
    scores = DATA.scores.mask(np.random.default_rng(1).random((500, 20)) < 0.15)
    table = irt.item_fit(irt.fit_rasch(scores), scores)
    irt.plots.item_fit(table, ax=ax)
    assert ax.lines[-1].get_ydata().tolist() == table.rmsd[table.p_value < 0.05].tolist() != []


def test_curve_check_links_the_scales(ax):
    grid = np.linspace(-3, 3, 121)
    warped = irt.Model(irt.Tabulated(grid, MODEL.items.expected_scores(1 + 2 * np.sinh(grid / 2))))
    assert irt.plots.curve_check(MODEL, warped, 7, ax=ax) is ax
    theta, curve = ax.lines[0].get_xydata().T
    assert np.allclose(curve, MODEL.items.expected_scores(theta)[:, 7], atol=0.001)


def test_the_map_holds_every_person_and_item(ax):
    assert irt.plots.person_item_map(MODEL, DATA, ax=ax) is ax
    assert [side.get_data().values.sum() for side in ax.patches] == pytest.approx([1, -1])


def test_the_score_table_is_drawn(ax):
    table = irt.score_table(MODEL)
    assert irt.plots.score_table(table, ax=ax) is ax
    assert np.allclose(ax.lines[0].get_ydata(), table.estimate)
