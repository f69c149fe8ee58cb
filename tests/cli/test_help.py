import re
from pathlib import Path

import pytest
from typer.main import get_command

from sqlfs.options import HEADINGS
from sqlfs_cli.main import app

COMMANDS = get_command(app).commands
MANUAL = Path(__file__).parents[2] / "docs" / "cli.md"


def sections(printed):
    return {
        heading: re.findall(r"^  (?:-h, )?(--[\w-]+)", lines, re.M)
        for heading, lines in re.findall(r"^(\w.*):\n((?:  .*\n)+)", printed, re.M)
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_each_option_once_under_a_heading(run, name):
    shown = sections(run(name, "--help").out)
    flags = [flag for each in COMMANDS[name].params for flag in each.opts if flag[:2] == "--"]
    assert sorted(flag for each in shown.values() for flag in each) == sorted([*flags, "--help"])
    assert list(shown) == [heading for heading in HEADINGS if heading in shown]


@pytest.mark.parametrize("name", ["select", "rank", "validate"])
def test_a_long_help_starts_with_the_few_options_that_a_first_run_needs(run, name):
    first, *others = sections(run(name, "--help").out).values()
    assert [flag for flag in first if flag != "--feature"] == ["--target", "--table", "--query"]
    assert max(map(len, others)) <= 8


def test_the_headings_name_only_options_and_each_once():
    listed = " ".join(HEADINGS.values()).split()
    known = {re.sub("^(no|as)_", "", each.name) for one in COMMANDS.values() for each in one.params}
    assert sorted(listed) == sorted({*listed} & {*known, "help"})


@pytest.mark.parametrize("name", ["select", "rank", "validate"])
def test_the_manual_groups_the_options_as_help_does(run, name):
    manual = dict(re.findall(r"^### (.*)\n((?:(?!#).*\n)+)", MANUAL.read_text("utf-8"), re.M))
    assert list(manual) == list(HEADINGS)
    for heading, flags in sections(run(name, "--help").out).items():
        assert {*flags} - {"--help"} <= {*re.findall(r"--[\w-]+", manual[heading])}
