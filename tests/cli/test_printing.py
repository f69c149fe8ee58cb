import os
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.results import Feature


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "job",
    [["select"], ["rank"], ["validate", "--judge=linear", "--raw", "--top", "2", "--top", "1"]],
)
def test_the_terminal_the_notebook_and_the_page_say_the_same(run, bank, tmp_path, job):
    terminal = run(*job, bank, "--target", "risk").out
    result = sqlfs.show(bank)
    page = sqlfs.report(result, tmp_path / "page.html").read_text(encoding="utf-8")
    summary = sqlfs.summarize(result)
    sentences = [summary.headline, *map(" ".join, summary.figures), *summary.notes]
    sentences += [summary.lead_in, *summary.findings.values(), *summary.details, summary.footer]
    cells = [" ".join(row) for row in summary.grids[0].rows]
    for shown in (
        terminal,
        *(unescape(re.sub("<[^>]*>", " ", h)) for h in (page, result._repr_html_())),
    ):
        assert [each for each in sentences + cells if words(each) not in words(shown)] == []


def test_toss_ups_are_marked_in_rank_order_and_many_dropped_columns_are_summed_up(run, bank):
    result = sqlfs.select(bank, "risk")
    selected = [
        Feature(name, "numeric", "selected", "adds", rank=rank, frequency=frequency)
        for rank, (name, frequency) in enumerate([("[red]a", 0.5), ("b", 1.0)], 1)
    ]
    blank = [Feature(f"c{n}", "numeric", "skipped", "constant") for n in range(53)]
    with open_store(bank, write=True) as store:
        store.save(replace(result, columns=(*selected, *blank)))
    printed = run("show", bank).out
    assert printed.startswith("Selected 2 of 55 columns for risk: [red]a (toss-up), b\n")
    assert "And 13 more: 13 skipped (constant). --json lists them all." in printed
    assert printed.count("constant") == 41


def test_a_pipe_is_wrapped_only_at_the_width_that_columns_gives(run, bank, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    assert max(map(len, run("select", bank, "--target", "risk").out.splitlines())) > 80
    monkeypatch.setenv("COLUMNS", "60")
    assert max(map(len, run("show", bank).out.splitlines())) == 60
    monkeypatch.setenv("COLUMNS", "4")
    assert run("show", bank, "--quiet").out == "income\nowner\n"


@pytest.mark.parametrize("columns", ["", "60"])
def test_no_line_ends_in_a_space(run, bank, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    printed = run("select", bank, "--target", "risk", "--prefer-run", "latest")
    lines = (printed.out + printed.err + run("runs", bank).out).splitlines()
    assert "" in lines
    assert [line for line in lines if line.endswith(" ")] == []


def test_a_piped_answer_is_utf8_whatever_the_consoles_encoding(tmp_path, clients):
    clients.rename(columns={"income": "収入"}).to_parquet(tmp_path / "t.parquet")
    command = ["-m", "sqlfs_cli", "select", tmp_path / "t.parquet", "--target", "risk", "--quiet"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([sys.executable, *command], env=env) == "収入\nowner\n".encode()
