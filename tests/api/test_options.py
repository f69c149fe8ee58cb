"""An option is declared once, and shows wherever users look for it."""

import inspect
import json
import pydoc
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from click.testing import CliRunner

import sqlfs
from sqlfs.declaration import Option, command, whole
from sqlfs.options import Options
from sqlfs_cli import options as cli_options
from sqlfs_cli.main import app


@dataclass(frozen=True, kw_only=True)
class Patience(Options):
    max_rounds: Annotated[int, Option("Give up after N rounds.", "N", whole(1))] = 7


def test_one_field_makes_the_keyword_the_flag_their_help_and_their_check():
    @command(Patience)
    def job(source, options):
        """A job."""
        return source, options.max_rounds

    @cli_options.command(Patience, "SOURCE", "")
    def shell_job(source, options, out):
        print(job.run(source, options))

    assert str(inspect.signature(job)) == "(source, *, max_rounds: int = 7)"
    assert "max_rounds : int, default=7\n    Give up after N rounds." in job.__doc__
    assert [job("s"), job("s", max_rounds=2), job(source="s", max_rounds=None)] == [
        ("s", 7),
        ("s", 2),
        ("s", 7),
    ]
    with pytest.raises(sqlfs.OptionError, match=r"^max_rounds must be a whole number"):
        job("s", max_rounds=0)
    assert CliRunner().invoke(shell_job, ["s", "--max-rounds", "3"]).output == "('s', 3)\n"
    assert "Give up after N rounds. Default: 7." in CliRunner().invoke(shell_job, ["--help"]).output


@pytest.mark.parametrize("name", ["select", "rank", "score", "validate", "load", "apply", "forget"])
def test_every_flag_is_a_documented_keyword(name):
    function = getattr(sqlfs, name)
    keywords = inspect.signature(function).parameters
    flags = {each.name.removeprefix("no_") for each in app.commands[name].params}
    assert flags ^ keywords.keys() <= {"as_json", "quiet", "verbose", "progress", "classifier"}
    assert all(f"{each} : " in pydoc.render_doc(function) for each in list(keywords)[1:])


def test_an_error_names_the_option_as_the_caller_wrote_it(clients, request):
    with pytest.raises(sqlfs.OptionError, match=r"^max_features must"):
        sqlfs.select(clients, "risk", max_features=0)
    request.getfixturevalue("shell")
    with pytest.raises(sqlfs.OptionError, match=r"^--max-features must"):
        sqlfs.select(clients, "risk", max_features=0)


@pytest.mark.parametrize("number", [np.int64, np.uint8])
def test_numpy_integers_count_as_python_does(bank, number):
    for job, counts in [
        (sqlfs.select, {"seed": 3, "max_features": 2, "bins": 3, "threads": 1, "time_limit": 99}),
        (sqlfs.rank, {"seed": 3, "top": 2, "sample": 200}),
        (sqlfs.validate, {"seed": 3, "top": 2, "max_rows": 60}),
    ]:
        result = job(bank, "risk", **{name: number(count) for name, count in counts.items()})
        plain = job(bank, "risk", save=False, **counts)
        assert (json.dumps(result.options), result.seed) == (json.dumps(plain.options), 3)
        assert result.to_dict()["selected"] == plain.to_dict()["selected"]
    assert sqlfs.show(bank, number(2)).command == "rank"
    assert sqlfs.apply(bank, number(1), into="slim").run_id == 1
    assert sqlfs.forget(bank, np.array([1], dtype=number)) == [1]
    assert sqlfs.forget(bank, keep_last=number(1)) == [2]


@pytest.mark.parametrize("job", [sqlfs.select, sqlfs.rank])
def test_a_pattern_leaves_columns_out_but_spares_the_target_and_the_kept(clients, job):
    leaky = clients.assign(
        Risk_after=clients.risk, risk_note=clients.risk, risk_area=clients.branch
    )
    result = job(leaky, "risk", exclude_like="risk*", keep="risk_area")
    skipped = {each.name for each in result.columns if each.status == "skipped"}
    assert skipped == {"client_id", "Risk_after", "risk_note"}
    assert (result.options["exclude_like"], "exclude" in result.options) == (["risk*"], False)


def test_a_pattern_reaches_score_and_validate_and_must_match(clients):
    with pytest.raises(sqlfs.OptionError, match="both name 'owner'"):
        sqlfs.score(clients, "risk", ["owner"], exclude_like="o*")
    assert (
        sqlfs.validate(clients, "risk", features="income", exclude_like="[ob]*").all.features == 1
    )
    with pytest.raises(sqlfs.OptionError, match=r"exclude_like: no column matches 'incme\*'"):
        sqlfs.select(clients, "risk", exclude_like=["own*", "incme*"])


def test_every_public_name_can_be_found():
    assert all(name in dir(sqlfs) and getattr(sqlfs, name) for name in sqlfs.__all__)
    assert not hasattr(sqlfs, "selekt")
