import csv
import io
import json
import subprocess
import sys

import pytest

from irisdoor.gallery import log


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_people_list_gives_names_and_statuses(site, front, run):
    for eye, name in enumerate(["Zoë", "ada", "Bob"]):
        site.enrol(front, name, eye)
    run("revoke", "zoë")
    run("suspend", "BOB")
    listed = [(p["name"], p["status"]) for p in lines(run("people", "list", "--json"))]
    assert listed == [("ada", "active"), ("Bob", "suspended"), ("Zoë", "revoked")]
    assert "ada" not in run("people", "list", "--status", "revoked").stdout


def test_light_commands_load_no_array_library(site, front):
    site.enrol(front, "Ada", 1)
    script = f"""
import sys
from irisdoor.cli import main
for command in ("people list", "why Ada", "log", "revoke Ada"):
    main(["--home", {str(front.home)!r}, *command.split()], standalone_mode=False)
assert not {{"numpy", "numba", "cv2", "sqlite_utils"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_why_gives_the_doors_reason_and_the_rule(site, front, run):
    site.enrol(front, "Ada", 1)
    run("groups", "set", "day", "--hours", "Mon-Fri 08:00-18:00")
    run("people", "set", "Ada", "--group", "Day")
    run("holidays", "add", "2 March 2027")
    assert "may enter" in run("why", "Ada", "--at", "2027-03-01 09:00").stdout
    [said] = lines(run("why", "Ada", "--at", "2027-03-02 09:00", "--json", status=1))
    assert said["reason"] == "holiday" and "Mon-Fri 08:00-18:00" in said["explanation"]
    assert "ambiguous" in run("why", "Ada", "--at", "01/02/2027", status=2).stderr
    run("holidays", "remove", "2027-03-02")
    run("why", "Ada", "--at", "2027-03-02 09:00")


def test_users_text_stays_text_in_the_log(site, front, run):
    site.enrol(front, "=cmd()", 1)
    run("revoke", "=cmd()", "--reason", "@SUM(1)\x1b[2J")
    [row] = csv.DictReader(io.StringIO(run("log", "--event", "Revoked", "--csv").stdout[1:]))
    assert (row["person"], row["note"][:5]) == ("'=cmd()", "'@SUM")
    assert "\x1b" not in run("log").stdout
    [row] = lines(run("log", "--person", "=cmd()", "--last", "1", "--json"))
    assert row.keys() >= {"time", "door", "event", "person", "reason"}
    assert (row["door"], row["event"], row["person"]) == ("front", "revoked", "=cmd()")


def test_json_has_every_row_unless_asked_for_fewer(front, run):
    log.append(front, *[log.Event("denied")] * 600)
    assert len(lines(run("log", "--event", "denied", "--since", "1h", "--json"))) == 600


def test_erase_asks_first_and_prints_a_receipt(site, front, run):
    site.enrol(front, "Ada", 1)
    run("erase", "Ada", input="n\n", status=1)
    assert site.visit(front, 1) == "allowed"
    assert "every backup" in run("erase", "Ada", input="y\n").stdout
    assert "Ada" not in run("log").stdout + run("people", "list").stdout


def test_with_json_every_line_is_an_object(site, front, run, tmp_path):
    site.enrol(front, "Ada", 1)
    for command in (
        *(f"{act} Ada" for act in ("suspend", "resume", "revoke", "reinstate", "people show")),
        *(f"{act} {tmp_path}/file" for act in ("backup", "backup --verify", "restore")),
        *("groups set x", "groups list", "groups remove x", "holidays add 2030-01-01"),
        *("holidays list", "trust-backup", "clock --confirm", "erase Ada --yes"),
        f"init --door new --home {tmp_path}/new",
    ):
        assert [type(line) for line in lines(run(*command.split(), "--json"))] == [dict], command


def test_restore_gives_the_date_and_what_is_not_in_it(run, tmp_path):
    made = run("backup", tmp_path / "file").stdout.split("made ")[1][:16]
    said = run("restore", tmp_path / "file", "--home", tmp_path / "new", "--door", "back").stdout
    assert (
        made in said
        and "Later revocations and erasures are not in it" in said
        and "admits nobody" in said
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("revoke Adda", "did you mean Ada"),
        ("people set Ada", "say what to change"),
        ("people set Ada --group staff", "no group 'staff'"),
        ("people set Ada --until 31/31/2027", "not a date"),
        ("people set Ada --consent=", "consent"),
        ("groups set staff --hours 9-5", "ambiguous"),
        ("holidays add 2027-01-02 --through 2027-01-01", "not a run"),
        ("log --since whenever", "not a time"),
        ("restore missing.backup", "missing.backup"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(site, front, run, command, message):
    site.enrol(front, "Ada", 1)
    before = site.dump(front)
    assert message in run(*command.split(), status=2).stderr
    assert site.dump(front) == before
