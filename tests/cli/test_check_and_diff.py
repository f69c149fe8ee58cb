import json

import duckdb

import sqlfs


def test_check_exits_with_3_in_every_form_of_output(run, bank):
    sqlfs.select(bank, "risk")
    with duckdb.connect(bank) as connection:
        connection.sql(
            "create table loud as select * replace (upper(income) as income) from clients"
        )
    good, bad = (run("check", bank, "--on", table) for table in ("clients", "loud"))
    assert (good.code, bad.code) == (0, 3)
    assert "passed the check against run 1" in good.out and "Expected" in good.out
    assert "'income' has drifted" in bad.out and "Stored as check 2" in bad.out
    quiet = run("check", bank, "--on", "loud", "--quiet", "--no-save")
    assert (quiet.code, quiet.out) == (3, "failed\n")
    done = run("check", bank, "--on", "loud", "--json")
    facts = json.loads(done.out)
    assert (done.code, facts["passed"], facts["check_id"]) == (3, False, 3)
    assert {each["name"]: each["unseen"] for each in facts["features"]} == {"income": 1, "owner": 0}
    assert run("check", bank, "--on", "nowhere").code == 1 and run("check", bank).code == 2


def test_diff_takes_no_run_the_new_one_or_both(run, bank):
    for excluded in ("income", "owner", "owner"):
        sqlfs.select(bank, "risk", exclude=excluded)
    assert "Run 3 selected the same columns for risk, as run 2" in run("diff", bank).out
    assert run("diff", bank, "--run", 2, "--quiet").out == "+income\n-owner\n"
    assert run("diff", bank, "--run", 2, "--run", 2, "--quiet").out == ""
    assert "excluded on request" in run("diff", bank, "--run", 1, "--run", 3).out
    facts = json.loads(run("diff", bank, "--run", 3, "--run", 1, "--json").out)
    assert (facts["added"], facts["removed"]) == (["owner"], ["income"])
    many = run("diff", bank, "--run", 1, "--run", 2, "--run", 3)
    assert many.code == 1 and "at most two" in many.err
