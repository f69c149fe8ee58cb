import io
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure

import sqlfs

pytestmark = pytest.mark.filterwarnings("error")


def lines(axes):
    return {line.get_label(): line for line in axes.lines}


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def drawn_texts(figure):
    root = ElementTree.fromstring(figure.as_svg())
    return [each.text for each in root.iter("{http://www.w3.org/2000/svg}text")]


def test_the_curve_is_held_out_d2_by_size(selection):
    drawn = lines(selection.plot().axes[0])
    assert drawn["best seen"].get_xydata().tolist() == [[0, 0], [1, 0.2], [2, 0.28], [3, 0.27]]
    assert drawn["selection"].get_xydata().tolist() == [[2, 0.28]]


def test_the_curve_has_a_band_and_goes_by_cost_if_there_is_one(measured):
    [axes] = measured.plot().axes
    assert lines(axes)["best seen"].get_xydata().tolist() == [[0, 0.2], [1200.3, 0.28]]
    corners = {tuple(each) for each in axes.collections[0].get_paths()[0].vertices}
    assert {(0, 0.1), (0, 0.3), (1200.3, 0.25), (1200.3, 0.31)} <= corners
    assert "budget, 1,500" in axes.get_xlabel() and axes.get_xlim()[1] > 1500
    [axes] = replace(measured, cost=None).plot().axes
    assert axes.get_xlabel() == "Number of columns" and axes.collections


def test_gains_come_in_order_of_entry(selection):
    [axes] = selection.plot("gains").axes
    assert labels(axes) == ["income", "debt"]
    assert [bar.get_width() for bar in axes.patches] == [0.2, 0.08]


def test_effects_have_a_panel_for_each_column_on_one_scale(selection):
    income, debt = selection.plot("effects").axes
    assert labels(income) == ["up to 30", "over 30", "missing"]
    assert [text.get_text() for text in income.texts] == [
        *("seen", "60%", "8.5%", "100%"),
        *("rows", "400", "590", "10"),
    ]
    assert [bar.get_x() for bar in debt.patches] == pytest.approx([0.3, 0.3])
    assert [bar.get_width() for bar in debt.patches] == pytest.approx([-0.1, 0.1])
    assert income.get_xlim() == debt.get_xlim()


def test_many_classes_are_stacked_and_the_rarest_pooled(with_effects):
    figure = with_effects({f"${n}_$": [0.05, 0.05] for n in range(20)}).plot("effects")
    ends = [bar.get_x() + bar.get_width() for bar in figure.axes[0].patches[::2]]
    assert ends == pytest.approx([*(0.05 * n for n in range(1, 10)), 1])
    assert {"$0_$", "other classes"} <= set(drawn_texts(figure))


def test_a_class_whose_name_starts_with_an_underscore_is_in_the_legend(with_effects):
    figure = with_effects({"_a": [0.2, 0.4], "b": [0.4, 0.2], "c": [0.4, 0.4]}).plot("effects")
    assert "_a" in drawn_texts(figure)


def test_inconsistency_marks_the_selection_and_the_baseline(selection):
    figure = selection.plot("inconsistency")
    drawn = lines(figure.axes[0])
    assert isinstance(figure, Figure)
    assert drawn["best seen"].get_xydata().tolist() == [[0, 0.3], [1, 0.17], [2, 0.12]]
    assert drawn["selection"].get_xydata().tolist() == [[2, 0.12]]
    assert set(drawn["baseline"].get_ydata()) == {0.11}


def test_history_has_a_panel_for_each_stage(selection):
    core, smallest = map(lines, selection.plot("history").axes)
    assert core["best"].get_xydata().tolist() == [[0, -60], [1, -66]]
    assert core["mean"].get_xydata().tolist() == [[0, -20], [1, -40]]
    assert smallest["best"].get_xydata().tolist() == [[2, 2.5]]


def test_merits_have_errors_and_each_columns_chance(ranking):
    [axes] = ranking.plot().axes
    assert labels(axes) == ["income", "age"]
    assert axes.yaxis_inverted()
    assert [bar.get_width() for bar in axes.patches] == [0.5, -0.25]
    errors = [segment[:, 0].tolist() for segment in axes.collections[0].get_segments()]
    assert errors == [[0.375, 0.625], [-0.3125, -0.1875]]
    assert list(lines(axes)["chance"].get_xdata()) == [0.2, 0.2, 0.1, 0.1]


def test_raw_merits_have_no_chance_line(raw_ranking):
    [axes] = raw_ranking.plot("merits").axes
    assert [bar.get_width() for bar in axes.patches] == [80, 95]
    assert not axes.lines


def test_a_sweep_shows_each_fold_from_the_fewest_columns_to_all(sweep):
    [axes] = sweep.plot().axes
    assert labels(axes) == ["top 1\n85.0%", "top 2\n70.0%", "all columns\n75.0%"]
    folds = [dots.get_offsets()[:, 0].tolist() for dots in axes.collections]
    assert folds == [[0.9, 0.8], [0.7, 0.7], [0.8, 0.7]]
    assert set(lines(axes)["guessing"].get_xdata()) == {0.6}


def test_results_with_nothing_to_show(selection, ranking):
    empty = replace(
        selection,
        columns=(),
        generations=(),
        best_subsets=(),
        bin_effects=(),
        d2=0,
        inconsistency_rate=0,
        baseline_rate=0,
    )
    assert "Selected: 0 columns, 0.0%" in drawn_texts(empty.plot())
    assert "No column has a measured effect." in drawn_texts(empty.plot("effects"))
    assert "No genetic search ran." in drawn_texts(empty.plot("history"))
    skipped = replace(ranking, columns=ranking.columns[2:])
    assert "No column could be ranked." in drawn_texts(skipped.plot())


def test_thousands_of_columns_are_cut_to_the_best(named):
    [axes] = named(f"gene{number}" for number in range(5000)).plot().axes
    assert labels(axes) == [f"gene{number}" for number in range(30)]
    assert axes.get_title("left") == "The best 30 of 5,000 columns"


def test_names_stay_text_whatever_the_users_settings(named):
    names = ["<script>", "[red]", "$a_{", "$a_{$", "$x$", "収入", "доход", "आय"]
    with matplotlib.rc_context({"text.usetex": True}):
        figure = named([*names, "a\nb\x1b\0", "x" * 500 + "end"]).plot()
        figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
        texts = drawn_texts(figure)
        assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["text.parse_math"]
    assert {*names, r"a\nb\x1b\x00", "x" * 18 + "…" + "x" * 14 + "end"} <= set(texts)


def test_pyplot_holds_no_figure(selection):
    from matplotlib import pyplot

    before = pyplot.get_fignums()
    assert selection.plot()._repr_png_().startswith(b"\x89PNG")
    assert pyplot.get_fignums() == before


def test_a_kind_that_the_result_lacks(selection):
    with pytest.raises(sqlfs.OptionError, match="Choose from 'subsets', 'effects'"):
        selection.plot("merits")


def test_showing_a_figure_as_svg_leaves_it_as_it_was(selection):
    figure = selection.plot()
    before = figure.canvas, figure.dpi
    figure.as_svg()
    assert (figure.canvas, figure.dpi) == before
