import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest
from typer.testing import CliRunner

import sqlfs
from sqlfs.results.schema import FORMAT_VERSION, TABLES
from sqlfs_cli.main import app

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))

# Every combination, twice. The risk is high for a quarter: those with low income and debt.
CLIENTS = """
    create table clients as
    select income, debt, branch, if(income < 50 and debt = 'yes', 'high', 'low') as risk
    from range(0, 100, 5) a(income), unnest(['yes', 'no']) b(debt),
        unnest(['north', 'south', 'west']) c(branch), range(2)
"""


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    with duckdb.connect(folder / "bank.duckdb") as connection:
        connection.execute(CLIENTS)
    [commands] = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    with chdir(folder):
        for command in commands.splitlines():
            done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output
    return folder / "bank.duckdb"


@pytest.fixture(params=["as written", "renamed", "attached"])
def connection(request, bank, tmp_path):
    path = bank if request.param == "as written" else shutil.copy(bank, tmp_path / "sqlfs.duckdb")
    attached = request.param == "attached"
    with duckdb.connect() if attached else duckdb.connect(path, read_only=True) as opened:
        if attached:
            opened.execute(f"attach '{path}' as archive (read_only)")
            assert len(opened.execute("from archive.sqlfs_latest").fetchall()) == 3
            opened.execute("use archive")
        yield opened


def test_every_recipe_gives_the_right_rows(connection, bank):
    answers = {title: connection.execute(sql).fetchall() for title, sql in RECIPES.items()}
    rows, ranked = answers.pop, {"debt", "income"}

    last = rows("Which columns were selected last?")
    assert ([row[0] for row in last], {row[1] for row in last}) == ([1, 2], ranked)
    sure = rows("Which of them are sure?")
    assert {row[0] for row in sure} == ranked
    assert all(frequency == 1 and lost > 0.3 and not others for _, frequency, lost, others in sure)
    effects = rows("Who is at high risk?")
    assert {row[1:] for row in effects if row[0] == "debt"} == {("no", 120, 0), ("yes", 120, 0.5)}
    assert [lift for *_, lift in rows("Which values stand out the most?")] == pytest.approx([2] * 3)
    card = rows("What is the scorecard?")
    model = sqlfs.show(bank, 1).model
    assert card[0] == (None, "constant", None, model.constant[1])
    assert len(card) == 1 + len(model.slopes) + sum(len(each.points) for each in model.lookups)
    why = rows("Why was this column dropped?")
    assert [row[:3] for row in why] == [
        (1, "select", "dropped"),
        (2, "select", "dropped"),
        (3, "rank", "dropped"),
    ]
    assert all("adds" in reason for *_, reason in why)
    assert [row[:3] for row in rows("How do two runs differ?")] == [("debt", "selected", "skipped")]
    drifts = [row[2:] for row in rows("How has each column drifted?")]
    assert drifts == [("debt", 0, 0, 0, True), ("income", 0, 0, 0, True)]
    [(size, columns, d2)] = rows("What is the best subset of five?")
    assert (size, columns) == (2, ["income", "debt"]) and d2 > 0.85
    # One column leaves half of the rows at even odds: 1 - 0.347 / 0.562.
    gains = [gain for *_, gain in rows("What does each further column gain?")]
    assert gains[:3] == [None, pytest.approx(0.38, abs=0.06), pytest.approx(0.6, abs=0.12)]
    [(name, cut)] = rows("Where was a number cut?")
    assert name == "income" and 45 <= cut < 50
    assert {row[1] for row in rows("Which columns score beyond chance?")} == ranked
    whole, floor, chosen = rows("What does the selection lose?")
    assert (whole[2], floor[1:3], chosen[2]) == (3, (0, 0), 2)
    assert chosen[1] > 0.85 and chosen[3] <= chosen[1] - whole[1] <= chosen[4]
    assert rows("How stable is the selection?") == [("debt", 10), ("income", 10)]
    assert rows("Which runs excluded a column?") == [(2, ["income"])]
    selected = connection.execute("select income, debt, risk from clients").fetchall()
    assert rows("How do I read only the selected columns?") == selected
    assert dict(rows("What does a column of the results mean?")) == {
        name: meaning for name, (_, meaning) in TABLES["sqlfs_subsets"].columns.items()
    }
    assert not answers, "a recipe has no check"


def test_the_results_page_lists_every_table_and_column():
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    for table, layout in TABLES.items():
        [line] = re.findall(rf"^\| `{table}` \|.*\|(.*)\|$", page, re.MULTILINE)
        assert layout.columns.keys() - {"run_id"} <= set(re.findall(r"`(\w+)`", line))
    assert f"`sqlfs_format.version` is {FORMAT_VERSION}." in page
