import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest
import typer

import sqlfs
from sqlfs.store import Store
from sqlfs_cli.output import Output

FEATURE_KEYS = {"name", "kind", "status", "reason"}
IN_A_PROCESS = {"env": os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, "text": True}


def test_select_prints_the_answer_first_and_a_reason_for_every_column(run, bank):
    printed = run("select", bank, "--target", "risk")
    assert (printed.code, printed.err) == (0, "")
    assert printed.out.startswith("Selected 2 of 4 columns for risk: owner, income\n")
    assert "identifier" in printed.out
    assert "adds no more than chance would" in printed.out
    assert run("show", bank).out == printed.out
    assert run("select", bank, "--target", "risk", "--quiet").out == "income\nowner\n"


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        (
            ["select"],
            "run_id method rows selected inconsistent_rows inconsistency_rate baseline_rate "
            "proven_minimal stopped features warnings",
        ),
        (["rank", "--top", "2", "--sample", "all"], "run_id rows selected features warnings"),
        (["score", "--feature", "owner"], "rows inconsistent_rows inconsistency_rate"),
        (
            ["validate", "--feature", "owner", "--judge", "linear"],
            "all selected majority_accuracy p_value folds",
        ),
    ],
)
def test_json_is_one_object_with_the_promised_keys(run, bank, arguments, keys):
    printed = json.loads(run(*arguments, bank, "--target", "risk", "--json").out)
    assert set(keys.split()) <= printed.keys()
    if "run_id" in keys:
        assert all(each.keys() >= FEATURE_KEYS for each in printed["features"])
        assert json.loads(run("show", bank, "--json").out) == printed
    assert run(*arguments, bank, "--target", "risk").code == 0


def test_runs_lists_and_forget_deletes(run, bank):
    assert "has no runs" in run("runs", bank).out
    run("select", bank, "--target", "risk")
    assert "income, owner" in run("runs", bank).out
    assert json.loads(run("runs", bank, "--json").out)["runs"][0]["run_id"] == 1
    assert "Deleted 1" in run("forget", bank, "--run", 1).out


def test_score_prints_a_query_that_runs_alone(run, bank, clients):
    query = run("score", bank, "--target", "risk", "--feature", "owner", "--sql").out
    with duckdb.connect(bank) as connection:
        assert (
            connection.execute(query).fetchone()[0]
            == (clients.owner & (clients.income == "low")).sum()
        )


def test_a_mistake_exits_with_its_cause_and_no_traceback(run, bank):
    printed = run("select", bank, "--target", "rsk", "--json")
    assert (printed.code, printed.out) == (1, "")
    assert printed.err == "Error: --target: there is no column 'rsk'. Did you mean 'risk'?\n"


@pytest.mark.parametrize("twice", ["--target owner", "--seed 1 --seed 1", "--table a --table b"])
def test_an_option_that_takes_one_value_refuses_a_second(run, bank, twice):
    printed = run("select", bank, "--target", "risk", *twice.split())
    assert (printed.code, printed.out) == (2, "")
    assert f"'{twice.split()[0]}': it takes one value, but was given 2" in printed.err


def test_on_windows_a_pattern_is_not_expanded_to_file_names(run, bank, monkeypatch):
    monkeypatch.chdir(bank.parent)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    printed = run("select", bank, "--target", "risk", "--exclude-like", "b*", "--json")
    assert json.loads(printed.out)["options"]["exclude_like"] == ["b*"]


def test_the_version_is_printed(run):
    printed = run("--version")
    assert (printed.code, printed.out) == (0, f"sqlfs {sqlfs.__version__}\n")


def test_the_result_is_printed_even_if_saving_fails(run, bank, monkeypatch):
    def fail(*_):
        raise sqlfs.EngineError("The disk is full.")

    monkeypatch.setattr(Store, "save", fail)
    printed = run("select", bank, "--target", "risk")
    assert "owner, income" in printed.out
    assert (printed.code, printed.err) == (1, "Error: The run was not stored. The disk is full.\n")


def test_verbose_logs_the_statements(run, bank):
    assert (
        "group by" in run("score", bank, "--target", "risk", "--feature", "owner", "--verbose").err
    )


def test_names_stay_text_in_the_terminal(run, tmp_path, clients):
    names = {"income": "[red]a, b[/red]", "owner": "\x1b[2J:smile:", "risk": "[/]"}
    file, results = tmp_path / "odd.parquet", tmp_path / "runs.duckdb"
    clients.rename(columns=names).to_parquet(file)
    for arguments in (
        ["select", file, "--target", "[/]", "--results", results, "--keep", "[red]a, b[/red]"],
        ["rank", file, "--target", "[/]", "--verbose"],
        ["runs", results],
        ["select", file, "--target", "nothing"],
    ):
        printed = run(*arguments)
        assert "[red]a, b[/red]" in printed.out + printed.err
        assert "\\x1b[2J:smile:" in printed.out + printed.err
        assert "\x1b" not in printed.out + printed.err


def test_the_demo_selects_a_few_columns(run):
    printed = json.loads(run("demo", "--json").out)
    assert printed["rows"] == 569
    assert 2 <= len(printed["selected"]) <= 10


@pytest.mark.parametrize(
    "arguments",
    ["--help", "select bank.duckdb --target risk", "select bank.duckdb --target risk --json"],
)
def test_the_heavy_libraries_are_not_imported(bank, arguments):
    arguments = arguments.split()
    command = [sys.executable, "-X", "importtime", "-m", "sqlfs_cli", *arguments]
    finished = subprocess.run(
        command, cwd=bank.parent, capture_output=True, check=True, **IN_A_PROCESS
    )
    imported = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert ("duckdb" in imported) == (arguments != ["--help"])
    assert not imported & {"sklearn", "pandas", "matplotlib", "scipy", "jinja2"}
    assert "sqlfs.measures.merit" not in imported
    assert "rich.console" not in imported or "--json" not in arguments


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stores_the_best_subset_so_far(tmp_path, rng):
    path = tmp_path / "hard.duckdb"
    with duckdb.connect(path) as connection:
        connection.from_df(pd.DataFrame(rng.integers(0, 3, (3000, 70))).add_prefix("x")).create("t")
    options = ["--target", "x0", "--method", "exact", "--no-screen", "--json", "--verbose"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "sqlfs_cli", "select", path, *options],
        **pipes,
        **IN_A_PROCESS,
    ) as process:
        assert any("previous_label" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.communicate()[0])
    assert (printed["stopped"], printed["inconsistent_rows"]) == ("interrupted", 0)
    assert 1 <= printed["lower_bound"] < len(printed["selected"]) < 20
    assert sqlfs.show(path).to_dict() == printed


def test_an_endless_time_limit_is_no_limit(run, bank):
    printed = run("select", bank, "--target", "risk", "--time-limit", "inf", "--json")
    result = json.loads(printed.out)
    assert (printed.code, result["selected"]) == (0, ["income", "owner"])
    assert "time_limit" not in result["options"]


def test_json_has_null_for_a_number_that_is_not_finite(capsys):
    Output(as_json=True, quiet=False, verbose=False).tell({"a": [1.5, float("inf")]}, "")
    assert capsys.readouterr().out == '{"a": [1.5, null]}\n'


@pytest.mark.skipif(sys.platform != "linux", reason="needs a POSIX shell and /dev/full")
@pytest.mark.parametrize("form", ["", "--json"])
@pytest.mark.parametrize(
    ("redirection", "code", "said"),
    [
        (">&-", 0, ""),
        ("2>&-", 0, ""),
        (">/dev/full", 1, "Error: [Errno 28] No space left on device\n"),
    ],
)
def test_a_run_is_stored_even_if_it_cannot_be_printed(bank, form, redirection, code, said):
    line = f'PYTHONUNBUFFERED= "$0" -m sqlfs_cli select "$1" --target risk {form} {redirection}'
    ended = subprocess.run(
        ["sh", "-c", line, sys.executable, bank], capture_output=True, **IN_A_PROCESS
    )
    assert (ended.returncode, ended.stderr) == (code, said)
    assert sqlfs.show(bank).selected == ["income", "owner"]


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_tests_get_ctrl_c_as_a_background_job_too(request):
    test = "tests/store/test_store.py -k 'as_it_fell and begin'"
    line = f'"$0" -m pytest -q -p no:cacheprovider {test} & wait $!'
    command = ["sh", "-c", line, sys.executable]
    assert "2 passed" in subprocess.check_output(command, cwd=request.config.rootpath, text=True)
