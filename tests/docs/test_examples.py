"""The examples in the README, the manual and --help, run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import sqlfs
from sqlfs_cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def run(line):
    done = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs" / "clients.csv", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page",
    # The page on Spark needs the extra, and runs with the engine tests.
    [p for p in PAGES if (blocks(p, "sh") or blocks(p, "python")) and p.stem != "spark"],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_and_print_what_it_shows(clone, page):
    if page.name != "README.md":
        sqlfs.load("docs/clients.csv", "bank.duckdb")
    printed = "".join(run(line) for block in blocks(page, "sh") for line in block.splitlines())
    exec("".join(blocks(page, "python")), {})
    for shown in "".join(blocks(page, "text")).splitlines():
        assert shown == "..." or shown in printed


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_a_commands_help_runs(clone, name):
    shutil.copy("docs/clients.csv", ".")
    sqlfs.load("clients.csv", "bank.duckdb")
    sqlfs.select("bank.duckdb", "risk")
    [example] = re.findall(rf"Example: (sqlfs {name}.*)", run(f"sqlfs {name} --help"))
    assert run(example)


def test_the_manual_names_every_command_and_option():
    manual = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    named = set(re.findall(r"--[a-z0-9-]+|(?<=sqlfs )[a-z]+", manual))
    flags = {flag for each in COMMANDS.values() for p in each.params for flag in p.opts}
    assert {*COMMANDS, *(flag for flag in flags if flag.startswith("--"))} <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_to_a_section_lead_to_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        text = (page.parent / (file or page.name)).read_text("utf-8").lower()
        headings = (re.sub(r"[^\w -]", "", each) for each in re.findall(r"^#+ (.*)", text, re.M))
        assert anchor in [each.replace(" ", "-") for each in headings]
