"""The stand tables' figures, against values worked by hand and those of R's packages."""

import statistics
from math import log, pi, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from barkid import DataError
from barkid.inventory.stand.stand import CountedTree
from barkid.inventory.stand.tables import stand_tables
from barkid.inventory.trees import Plot

# Stems of 10, 20, 30 and 40 cm have basal areas of 0.0025, 0.01, 0.0225 and 0.04 times pi.
TREES = [
    CountedTree("a", "Oak", True, (20,), "1"),
    CountedTree("b", "Oak", False, (10, 20), "1"),
    CountedTree("c", "Ash", False, (), "1"),
    CountedTree("d", "Ash", False, (40,), "2"),
    CountedTree("e", None, False, (30,), "2"),
]
PLOTS = [Plot("1"), Plot("2"), Plot("3")]


def lines(stand, name):
    """A table's rows by their first cell."""
    (table,) = (it for it in stand.tables if it.name == name)
    return {row[table.columns[0].key]: row for row in (*table.rows, table.total)}


def column(rows, key):
    return [row[key] for row in rows.values()]


@pytest.fixture(scope="module")
def worked():
    return stand_tables(TREES, PLOTS, plot_area=500)[0]


def test_the_table_by_species_is_as_worked_by_hand(worked):
    rows = lines(worked, "Species")
    assert list(rows) == ["Ash", "Oak", "(no name)", "Total"]
    assert column(rows, "trees") == [2, 2, 1, 5]
    assert column(rows, "stems") == [2, 3, 1, 6]
    basal_areas = [0.04 * pi, 0.0225 * pi, 0.0225 * pi, 0.085 * pi]
    assert column(rows, "basal_area_m2") == approx(basal_areas)
    assert column(rows, "stems_per_ha") == approx([2 / 0.15, 20, 1 / 0.15, 40])
    assert column(rows, "basal_area_m2_per_ha") == approx([it / 0.15 for it in basal_areas])
    importance = [33.333 + 47.059 + 50, 50 + 26.471 + 25, 16.667 + 26.471 + 25, 300]
    assert column(rows, "importance_value") == approx(importance, abs=0.002)
    assert column(rows, "stems_named_by_person") == [0, 1, 0, 1]
    assert column(rows, "stems_named_by_model") == [2, 2, 0, 4]
    assert column(rows, "stems_without_diameter") == [1, 0, 0, 1]
    assert rows["Oak"]["quadratic_mean_diameter_cm"] == approx(sqrt(900 / 3))
    assert "a person: 1 of 6 stems (11.8% of the basal area)" in worked.whose_names


def test_an_empty_plot_counts_in_the_mean_and_in_its_error(worked):
    rows = lines(worked, "Plots")
    assert column(rows, "stems_per_ha") == approx([80, 40, 0, 40])
    assert column(rows, "area_m2") == [500, 500, 500, 1500]
    assert rows["3"]["basal_area_m2"] == rows["3"]["basal_area_m2_per_ha"] == 0
    # The standard deviation is 40, and Student's t for two degrees of freedom is 4.303.
    total = rows["Total"]
    assert total["stems_per_ha_se"] == approx(40 / sqrt(3))
    assert total["stems_per_ha_high"] == approx(40 + 4.303 * 40 / sqrt(3), abs=0.01)
    assert total["stems_per_ha_low"] == 0
    assert rows["1"]["stems_per_ha_se"] is None
    assert "3 plots, of 0.15 ha in all, with 1 empty." in worked.summary


def test_diversity_counts_named_trees_and_not_their_stems(worked):
    rows = lines(worked, "Plots")
    assert column(rows, "species_richness") == [2, 1, 0, 2]
    assert column(rows, "shannon") == approx([log(3) - 2 / 3 * log(2), 0, None, log(2)])
    assert column(rows, "simpson") == approx([4 / 9, 0, None, 1 / 2])


def test_each_stem_is_in_the_class_that_holds_its_lower_edge(worked):
    rows = lines(worked, "Diameters")
    assert list(rows)[:3] == ["10 to <15", "15 to <20", "20 to <25"]
    assert list(rows)[-3:] == ["40 to <45", "(no diameter)", "Total"]
    assert column(rows, "stems") == [1, 0, 2, 0, 1, 0, 1, 1, 6]
    assert column(rows, "stems of Oak") == [1, 0, 2, 0, 0, 0, 0, 0, 3]
    assert rows["(no diameter)"]["basal_area_m2"] is None
    assert rows["(no diameter)"]["basal_area_m2_per_ha"] is None
    assert [bar.stems for bar in worked.histogram][2:5] == [{"Oak": 2}, {}, {"(no name)": 1}]

    (stand,) = stand_tables([CountedTree("a", diameters_cm=(114.99, 1.15 * 100, 150, 900))])
    filled = {name: row["stems"] for name, row in lines(stand, "Diameters").items() if row["stems"]}
    assert filled == {"110 to <115": 1, "115 to <120": 1, "150 and over": 2, "Total": 4}


def test_the_figures_are_those_of_vegan_and_survey():
    """From R 4.2.2, with vegan 2.6-4 and survey 4.1-1:

    m <- rbind(c(5, 2, 0, 1), c(0, 7, 3, 0), c(9, 0, 0, 0), c(2, 2, 2, 4), c(0, 0, 0, 0))
    diversity(m); diversity(colSums(m)); diversity(m, "simpson"); diversity(colSums(m), "simpson")
    d <- data.frame(all = rowSums(m), third = m[, 3], ha = c(400, 500, 250, 1000, 400) / 1e4)
    s <- svydesign(~1, probs = ~1, data = d)
    r <- svyratio(~all, ~ha, s); c(coef(r), SE(r), confint(r, df = degf(s)))  # And for ~third.
    """
    counts = [(5, 2, 0, 1), (0, 7, 3, 0), (9, 0, 0, 0), (2, 2, 2, 4), (0, 0, 0, 0)]
    plots = [Plot(str(at), area_m2=area) for at, area in enumerate([400, 500, 250, 1000, 400])]
    trees = [
        CountedTree("tree", species, plot=plot.name)
        for plot, of_plot in zip(plots, counts, strict=True)
        for species, number in zip("ABCD", of_plot, strict=True)
        for _ in range(number)
    ]
    (stand,) = stand_tables(trees, plots, plot_area=123)
    rows = lines(stand, "Plots")
    # vegan gives the empty plot 0 and 1, where barkid gives it no index.
    shannon = [0.900256051269, 0.610864302055, 0, 1.332179040210, None, 1.26408962397]
    assert column(rows, "shannon") == approx(shannon)
    assert column(rows, "simpson") == approx([0.53125, 0.42, 0, 0.72, None, 0.688093498904])

    def estimate(species):
        row = lines(stand, "Species")[species]
        return [row[f"stems_per_ha{end}"] for end in ("", "_se", "_low", "_high")]

    assert estimate("Total") == approx([145.0980392157, 42.7896969339, 26.29479461, 263.90128382])
    # survey's lower limit is -9.07.
    assert estimate("C") == approx([19.60784313725, 10.32994879405, 0, 48.28837890345])


@pytest.mark.parametrize(
    ("trees", "plots", "plot_area", "per_hectare", "caution"),
    [
        (TREES, PLOTS, None, None, "no plot's area was given"),
        (TREES, [Plot("1", "", 500), Plot("2", "", 500), Plot("3")], None, None, "1 plot: 3."),
        (TREES[:3], [], 500, 80, "One plot gives no sampling error"),
        ([CountedTree("a"), CountedTree("b")], [], 500, 40, "one plot of 500 m²"),
        ([CountedTree("north/1"), CountedTree("south/1")], [], 500, None, "(north, south)"),
        ([*TREES[:3], CountedTree("f", "Elm")], [], 500, 80, "1 tree is in no plot"),
    ],
)
def test_there_is_no_value_per_hectare_rather_than_a_wrong_one(
    trees, plots, plot_area, per_hectare, caution
):
    (stand,) = stand_tables(trees, plots, plot_area)
    total = lines(stand, "Species")["Total"]
    assert (total["stems_per_ha"], total["stems_per_ha_se"]) == (approx(per_hectare), None)
    assert total["trees"] == len(trees)
    assert caution in " ".join(stand.cautions)


def test_a_tree_in_no_plot_has_its_own_line_and_no_importance():
    (stand,) = stand_tables([*TREES, CountedTree("f", "Elm", diameters_cm=(90,))], PLOTS, 500)
    assert lines(stand, "Plots")["(no plot)"]["stems"] == 1
    rows = lines(stand, "Species")
    assert (rows["Elm"]["stems"], rows["Elm"]["importance_value"]) == (1, None)
    assert rows["Total"]["basal_area_m2_per_ha"] == approx(0.085 * pi / 0.15)


def test_with_no_diameters_the_basal_area_is_unknown_and_not_zero():
    (stand,) = stand_tables([CountedTree("a", "Oak", plot="1")], PLOTS, 500)
    for key in ("basal_area_m2", "basal_area_m2_per_ha", "importance_value"):
        assert column(lines(stand, "Species"), key) == [None, None]
    assert stand.histogram == []


def test_surveys_are_never_added_together_but_share_colours_and_spellings():
    trees = [
        CountedTree("a", "Quercus robur", plot="1", survey="2026"),
        CountedTree("b", "Quercus robur", plot="1", survey="2026"),
        CountedTree("c", "Ash", plot="1", survey="2026"),
        CountedTree("d", "quercus  Robur", plot="1", survey="2021"),
    ]
    before, after = stand_tables(trees, [Plot("1", "2021", 100), Plot("2", "2026")], 500)
    assert (before.survey, after.survey) == ("2021", "2026")
    assert lines(before, "Species")["Quercus robur"]["stems_per_ha"] == approx(100)
    assert lines(after, "Species")["Quercus robur"]["stems_per_ha"] == approx(20)
    assert before.legend == after.legend[:1]
    assert stand_tables([*trees, CountedTree("e")])[0].survey == "(no survey)"


@pytest.mark.parametrize("area", [0, -400, 0.04, 1, float("nan"), float("inf")])
def test_an_area_that_cannot_be_in_square_metres_is_refused(area):
    with pytest.raises(DataError, match="square metres"):
        stand_tables(TREES, PLOTS, area)


@given(
    st.lists(
        st.builds(
            CountedTree,
            name=st.just("tree"),
            species=st.sampled_from(["Oak", "Ash", "Elm", None]),
            is_named_by_person=st.booleans(),
            diameters_cm=st.lists(st.floats(1, 200), max_size=3).map(tuple),
            plot=st.sampled_from(["1", "2", "3", ""]),
        ),
        max_size=12,
    )
)
def test_every_table_adds_up_and_equal_plots_give_the_plain_standard_error(trees):
    (stand,) = stand_tables(trees, PLOTS, 250)
    stems = sum(len(tree.diameters_cm) or 1 for tree in trees)
    for table in stand.tables:
        assert table.total["stems"] == stems
        for key in ("stems", "basal_area_m2", "stems_named_by_person", "stems_named_by_model"):
            assert sum(row[key] or 0 for row in table.rows) == approx(table.total[key] or 0)
    species, plots, _ = stand.tables
    importance = sum(row["importance_value"] or 0 for row in species.rows)
    assert importance == approx(species.total["importance_value"] or 0)
    error = statistics.stdev(row["stems_per_ha"] for row in plots.rows[:3]) / sqrt(3)
    assert plots.total["stems_per_ha_se"] == approx(error, abs=1e-6)
