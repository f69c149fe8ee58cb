import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

from sqlfs.results.schema import FORMAT_VERSION, TABLES
from sqlfs_cli.main import app

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))

# Every combination, twice. A quarter of the clients are bad: those with low income and debt.
CLIENTS = """
    create table clients as
    select income, debt, branch, if(income < 50 and debt = 'yes', 'bad', 'good') as risk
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


def test_every_recipe_gives_the_right_rows(connection):
    answers = {title: connection.execute(sql).fetchall() for title, sql in RECIPES.items()}
    rows, ranked = answers.pop, ["debt", "income"]

    assert [name for name, _ in rows("Which columns were selected last?")] == ranked
    why = rows("Why was this column dropped?")
    assert [row[:3] for row in why] == [
        (1, "select", "dropped"),
        (2, "select", "dropped"),
        (3, "rank", "dropped"),
    ]
    assert all("chance" in reason for *_, reason in why)
    assert [row[:3] for row in rows("How do two runs differ?")] == [("debt", "selected", "skipped")]
    assert rows("What is the best subset of five?") == [(2, ["income", "debt"], 0)]
    assert rows("What does each further column gain?") == [(0, 60, None), (1, 60, 0), (2, 0, 60)]
    [(name, cut)] = rows("Where was a number cut?")
    assert name == "income" and 45 <= cut < 50
    assert [row[1] for row in rows("Which columns have merit beyond chance?")] == ranked
    assert [row[:3] for row in rows("Did the selection cost accuracy?")] == [
        ("all", pytest.approx(1, abs=0.02), 3),
        ("majority", 0.75, 0),
        ("selected", pytest.approx(1, abs=0.02), 2),
    ]
    assert rows("How stable is the selection?") == [("debt", 10), ("income", 10)]
    assert rows("Which runs excluded a column?") == [(2, ["income"])]
    selected = connection.execute("select income, debt, risk from clients").fetchall()
    assert rows("How do I read only the selected columns?") == selected
    assert dict(rows("What does a column of the results mean?")) == TABLES["sqlfs_subsets"][1]
    assert not answers, "a recipe has no check"


def test_the_results_page_lists_every_table_and_column():
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    for table, (_, columns) in TABLES.items():
        [line] = re.findall(rf"^\| `{table}` \|.*\|(.*)\|$", page, re.MULTILINE)
        assert columns.keys() - {"run_id"} <= set(re.findall(r"`(\w+)`", line))
    assert f"`sqlfs_format.version` is {FORMAT_VERSION}." in page
