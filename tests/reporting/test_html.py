import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from pathlib import Path

import duckdb
import pytest
from typer.testing import CliRunner

import sqlfs
from sqlfs.reporting.text import without_folders
from sqlfs.results import Feature, Origin
from sqlfs_cli.main import app

HOSTILE = "<script>alert(1)</script>[red]$a_{ {{ 7 * 7 }}\"'&\x1b\n\0"
SHOWN = "<script>alert(1)</script>[red]$a_{ {{ 7 * 7 }}\"'&" + r"\x1b\n\x00"


def text(html):
    visible = re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL)
    return " ".join(unescape(visible).split())


def rows(html):
    found = re.findall(r"<tr>(.*?)</tr>", html, flags=re.DOTALL)
    return [[text(cell) for cell in re.findall(r"<td.*?</td>", r)] for r in found if "<td" in r]


@pytest.fixture
def page(tmp_path):
    return lambda result: sqlfs.report(result, tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_answer_comes_first_and_the_method_last(selection, page):
    html = page(replace(selection, warnings=["Mind the leak."]))
    parts = [
        "Selected 2 of 4 columns for risk income debt",
        "28.0% of risk explained on held-out rows (D2) On rows that",
        "Share of rows where risk is high (30% overall)",
        "income 60% for “up to 30”, but 8.5% for “over 30” debt 40% for “over 0”, but 20% for “0”",
        "How many columns are enough?",
        "How the target moves with each column",
        "Warnings Mind the leak.",
        "Each column Rank",
        "On the rows seen, 120 of 1,000 rows are inconsistent (12.00%), against 11.00% with all",
        "The genetic search scored 96 subsets.",
        "Proven minimal: No one column will do.",
        "Progress of the genetic search",
        "Settings Source clients in bank.duckdb",
        "Exclude id, zip Screen yes Task classification Seed 7 Run 3",
    ]
    places = [text(html).index(part) for part in parts]
    assert places == sorted(places)
    assert rows(html) == [
        ["1", "income", "numeric", "selected", "+20.0%", "", "first; age could stand in"],
        ["2", "debt", "numeric", "selected", "+8.0%", "10.0%", "adds"],
        ["", "age", "numeric", "dropped", "", "", "no more than chance"],
        ["", "id", "numeric", "skipped", "", "", "excluded"],
    ]
    links = re.findall(r'(?:src|srcset|href)="(data:|#|[^"]*)', html)
    assert links == ["#", *["data:"] * 6]


@pytest.mark.parametrize(
    ("means", "lead_in", "finding"),
    [
        ({None: [1500, -0.5]}, "Average risk (750 overall)", "1,500 for “a”, but -0.5 for “b”"),
        ({None: [1013.4, 1013.2]}, "Average risk", "1,013.4 for “a”, but 1,013.2 for “b”"),
        ({"no": [0.1, 0.3], "yes": [0.9, 0.7]}, "is yes (80% overall)", "90% for “a”, but 70%"),
        ({"ok": [0.998, 1], "bad": [0.002, 0]}, "is bad (0.1% overall)", "0.2% for “a”, but 0%"),
        ({"p": [0.5, 0.4], "q": [0.1, 0.6], "r": [0.4, 0]}, "each class", "q is 60% for “b”"),
        ({"0": [0.5, 0.5], "1": [0.5, 0.5]}, "is 1", "on its own it makes no difference"),
    ],
)
def test_a_finding_speaks_of_the_event_or_the_mean(with_effects, means, lead_in, finding):
    summary = sqlfs.summarize(with_effects(means))
    assert lead_in in summary.lead_in
    assert summary.findings["x"].startswith(finding)


def test_a_run_that_was_cut_short_before_it_found_anything(selection, page):
    cut = replace(selection, columns=selection.columns[:2], generations=(), stopped="time limit")
    shown = text(page(cut))
    assert "Selected 0 of 2 columns for risk so far (time limit)" in shown
    assert "genetic search" not in shown and "Warnings" not in shown


def test_rankings(ranking, raw_ranking):
    assert rows(ranking._repr_html_()) == [
        ["1", "income", "numeric", "selected", "0.5000 ± 0.1250", "80.00", "why"],
        ["2", "age", "numeric", "dropped", "-0.2500 ± 0.0625", "95.00", "why"],
        ["", "id", "numeric", "skipped", "", "", "an identifier"],
    ]
    assert "1 with merit beyond chance · 2 columns ranked" in text(ranking._repr_html_())
    assert rows(raw_ranking._repr_html_())[0] == [
        "1",
        "income",
        "numeric",
        "selected",
        "80.00",
        "why",
    ]
    assert "not corrected for chance" in raw_ranking._repr_html_()


def test_a_sweep(sweep, page):
    html = page(sweep)
    assert "Accuracy: the top 2 70.0%, and all columns 75.0%." in text(html)
    assert "The top 1 did best" in text(html)
    assert rows(html) == [
        ["all columns", "3.0", "75.0%", "10.0", "", ""],
        ["top 2", "2.0", "70.0%", "5.0", "0.500", "0.400"],
        ["top 1", "1.0", "85.0%", "3.0", "0.030", "0.020"],
        ["guessing", "0.0", "60.0%", "1.0", "0.010", "0.010"],
        ["income", "2", "2"],
        ["age", "1", "0"],
        ["debt", "1", "0"],
    ]


def test_one_selection_split_by_time_and_judged_by_another_classifier(sweep):
    folds = tuple(
        replace(fold, variant=fold.variant.replace("top 1", "selected"), f_p_value=None, nodes=None)
        for fold in sweep.fold_scores
        if fold.variant != "top 2"
    )
    options = {"order_by": "day", "classifier": "GaussianNB()"}
    html = replace(sweep, fold_scores=folds, options=options)._repr_html_()
    assert text(html).startswith("Accuracy: the selection 85.0%, and all columns 75.0%.")
    assert "GaussianNB() predicted risk in 1,000 rows, trained on earlier rows" in text(html)
    assert rows(html)[1] == ["selected", "1.0", "85.0%", "0.030"]


def test_a_score_in_a_notebook():
    score = sqlfs.Score("risk", ["a", "b"], 200, 5, 0.025, ["Mind."], "select 1\nwhere a < b")
    html = score._repr_html_()
    assert text(html).startswith("5 of 200 rows are inconsistent (2.50%) for risk a b")
    assert "select 1\nwhere a &lt; b" in html and "Mind." in html


def test_thousands_of_columns_are_all_on_the_page_but_not_in_the_notebook(named, page):
    wide = named(f"gene{number}" for number in range(2000))
    assert len(rows(page(wide))) == 2000
    assert len(rows(wide._repr_html_())) == 30
    assert "1,970 more: 1,970 selected (why). .features has them all" in text(wide._repr_html_())


def test_thousands_of_dropped_columns_are_summed_up(selection, page):
    dropped = [Feature(f"g{n}", "numeric", "dropped", "faint") for n in range(9000)]
    constant = [Feature(f"c{n}", "numeric", "skipped", "constant") for n in range(50)]
    html = page(replace(selection, columns=(*selection.columns, *dropped, *constant)))
    assert len(rows(html)) == 2 + 200 and len(html) < 300_000
    assert "And 8,852 more, among them 8,801 dropped (faint); 50 skipped (constant)." in text(html)


def test_how_sure_a_selection_is(measured, page):
    for html in (page(measured), measured._repr_html_()):
        assert "columns for risk income has twin debt 28.0%" in text(html)
        assert "(D2; 95% interval 25.0% to 31.0%), but it drifts along day" in text(html)
        assert "1,200.3 spent, of a budget of 1,500" in text(html)
        assert "subsets, and brought in debt." in text(html)
        assert [row[3:7] for row in rows(html)[:2]] == [
            ["has twin", "+20.0%", "15.0%", "100%"],
            ["selected", "+8.0%", "7.0%", "80%"],
        ]
    assert "What does the money buy?" in page(measured) and "Cost d* = 1,200" in text(
        page(measured)
    )


@pytest.mark.parametrize(
    ("frequencies", "options", "expected"),
    [
        ({"debt": 0.7}, {}, {"income": "has twin", "debt": "toss-up"}),
        ({"debt": 0.8}, {}, {"income": "has twin"}),
        ({"debt": 0.7}, {"keep": ["INCOME"]}, {"debt": "toss-up"}),
        ({"income": 0.1, "age": 0.7}, {}, {"income": "has twin"}),
        ({"income": 0.0, "age": 0.1}, {}, {"income": "toss-up"}),
    ],
)
def test_a_toss_up_is_seldom_picked_even_with_its_twin(measured, frequencies, options, expected):
    columns = [replace(c, frequency=frequencies.get(c.name, c.frequency)) for c in measured.columns]
    summary = sqlfs.summarize(replace(measured, columns=tuple(columns), options=options))
    assert summary.doubts == expected and summary.columns == ["income", "debt"]
    assert summary.toss_ups == [name for name in expected if expected[name] == "toss-up"]


@pytest.mark.parametrize(
    ("d2_all", "said"), [(0.282, ""), (0.305, ", 2.5 points short of the best")]
)
def test_the_headline_says_how_far_a_selection_is_short(measured, page, d2_all, said):
    result = replace(measured, d2_all=d2_all)
    assert sqlfs.summarize(result).headline == f"Selected 2 of 4 columns for risk{said}"
    assert f"{d2_all:.1%} at best, with any number of columns" in text(page(result))
    assert [d2_all] * 2 in [list(line.get_ydata()) for line in result.plot().axes[0].lines]


def test_a_genetic_search_that_found_nothing_says_so_and_gets_no_picture(measured, page):
    columns = tuple(replace(each, found_with=[]) for each in measured.columns)
    shown = text(page(replace(measured, columns=columns)))
    assert "The genetic search scored 64 subsets." in shown
    assert "brought in" not in shown and "Progress of the" not in shown
    assert "Progress of the" in page(measured)


def test_names_and_values_stay_text(named, page):
    result = replace(
        named([HOSTILE]),
        target=HOSTILE,
        warnings=[HOSTILE],
        options={"keep": [HOSTILE]},
        origin=Origin("<script>.duckdb", "database", source_query=HOSTILE),
    )
    for html in (page(result), result._repr_html_()):
        assert not re.search("<script|[\0\x1b]", html)
        assert rows(html)[0][1] == SHOWN
        assert f"column for {SHOWN}" in text(html)
    assert "mathjax_ignore" in result._repr_html_()


@pytest.mark.parametrize("path", ["/home/ann/private/a.csv", r"C:\Users\ann\private\a.csv"])
def test_the_page_names_no_folder(ranking, page, path):
    unsaved = "The run was not stored. /home/ann/private/b.duckdb is read-only."
    result = replace(
        ranking,
        origin=Origin(path, "database", source_query=f"from '{path}' where unit = 'km/h'"),
        warnings=[f"Read {path} as Windows-1252.", unsaved],
        save_error=unsaved,
    )
    html = page(result)
    assert "private" not in html
    assert "Read a.csv as Windows-1252." in text(html)
    assert "from '…/a.csv' where unit = 'km/h'" in text(html)


@pytest.mark.parametrize("sql", ["""select "a"/"b"/"c" from t""", "select '/' || a / b, 'x/y/z'"])
def test_a_division_is_no_path(sql):
    assert without_folders(sql) == sql


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "bank.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("create table t as select i % 2 a, i % 3 b, a y from range(60) r(i)")
        sqlfs.select(connection, "y", save=True)
        sqlfs.rank(connection, "y", top=2, save=True)
    return path


def test_the_command_reports_the_newest_run_or_the_one_named(database, tmp_path):
    output = tmp_path / "out.html"
    for run, headline in [([], "Selected 2 of 2"), (["--run", "1"], "Selected 1 of 2")]:
        command = ["report", str(database), "--output", str(output), "--json", *run]
        assert json.loads(CliRunner().invoke(app, command).stdout) == {"output": str(output)}
        assert headline in output.read_text(encoding="utf-8")


def test_only_a_page_is_overwritten(database, tmp_path):
    notes = tmp_path / "notes.html"
    notes.write_text("my notes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for output, message in [
        (database, "not an HTML page"),
        (notes, "not an HTML page"),
        (tmp_path, "is a folder"),
        (tmp_path / "absent" / "a.html", "does not exist"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=message):
            sqlfs.report(database, output)
    with pytest.raises(sqlfs.StoreError, match="no run 9"):
        sqlfs.report(database, tmp_path / "new.html", 9)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_help_imports_no_heavy_library():
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sqlfs_cli", "--help"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(root), str(root / "cli")])},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "sqlfs.reporting" in imported
    assert not imported & {"sklearn", "pandas", "matplotlib", "jinja2"}
