"""An option is declared once, and shows wherever users look for it."""

import inspect
import json
import pydoc
from collections.abc import Mapping
from functools import partial

import numpy as np
import pytest
from typer import Typer
from typer.main import get_command
from typer.testing import CliRunner

import sqlfs
from sqlfs.declaration import Pairs, command, number, option, text_or_false, whole
from sqlfs.options import Options
from sqlfs_cli import options as cli_options
from sqlfs_cli.main import app


class Patience(Options):
    max_rounds: int = option("Give up after N rounds.", "N", whole(1), default=7)


def test_one_field_makes_the_keyword_the_flag_their_help_and_their_check():
    @command(Patience)
    def job(source, options):
        """A job."""
        return source, options.max_rounds

    shell_job = Typer(rich_markup_mode=None)

    @cli_options.command(shell_job, "SOURCE", "")
    def body(source, options: Patience, out):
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


class Shop(Options):
    aisle: str | bool | None = option("An aisle.", "COL", text_or_false, without="No aisle.")
    price: Mapping[str, float] | None = option(
        "A price.", "PATTERN=AMOUNT", Pairs(number(lambda price: price >= 0, "0 or more"))
    )


def shop(*arguments):
    shell, given = Typer(rich_markup_mode=None), []

    @cli_options.command(shell, "", "")
    def body(_, options: Shop, out):
        given.append(options)

    done = CliRunner().invoke(shell, arguments, catch_exceptions=False)
    return given[0] if given else done.output


def test_an_option_with_a_value_can_be_switched_off():
    assert (shop().aisle, shop("--aisle", "False").aisle) == (None, "False")
    assert shop("--no-aisle").aisle is Shop(aisle=False).aisle is False
    assert "--no-aisle contradicts --aisle" in shop("--aisle", "a", "--no-aisle")
    with pytest.raises(sqlfs.OptionError, match="a name or False"):
        Shop(aisle=True)


def test_a_mapping_is_given_as_pairs():
    assert shop().price is None
    assert shop("--price", "a=b*=2.5", "--price", "c=0") == Shop(price={"a=b*": 2.5, "c": 0})
    for pairs, cause in [
        ("a", "like"),
        ("a=x", "like"),
        ("a=-1", "0 or more"),
        ("a=1 a=2", "twice"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=cause):
            shop(*(f"--price={pair}" for pair in pairs.split()))


@pytest.mark.parametrize("name", ["select", "rank", "score", "validate", "load", "apply", "forget"])
def test_every_flag_is_a_documented_keyword(name):
    function = getattr(sqlfs, name)
    keywords = inspect.signature(function).parameters
    flags = {each.name.removeprefix("no_") for each in get_command(app).commands[name].params}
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
        (partial(sqlfs.validate, judge="linear"), {"seed": 3, "top": 2, "max_rows": 60}),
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
    left = sqlfs.validate(clients, "risk", features="income", exclude_like="[ob]*", judge="linear")
    assert left.all.features == 1
    with pytest.raises(sqlfs.OptionError, match=r"exclude_like: no column matches 'incme\*'"):
        sqlfs.select(clients, "risk", exclude_like=["own*", "incme*"])


def test_every_public_name_can_be_found():
    assert all(name in dir(sqlfs) and getattr(sqlfs, name) for name in sqlfs.__all__)
    assert not hasattr(sqlfs, "selekt")
