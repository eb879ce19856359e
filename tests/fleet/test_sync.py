"""The commands, with a script in place of ssh."""

import json
import shutil
import time

import pytest

from irisdoor.fleet import contacts
from irisdoor.gallery import people, status
from irisdoor.gallery.view import View


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def decision(home, id):
    with home.open() as gallery:
        return View(gallery).decide(id, time.time()).reason


def test_changes_and_logs_travel_both_ways_and_only_once(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada")
    back.enrol("Bo")
    assert "back: sent 1 person" in front.ok("sync", "admin@back")
    assert front.people() == back.people() == {"Ada": "active", "Bo": "active"}
    assert front.state() == back.state()
    assert {row["door"] for row in lines(front.ok("log", "--json"))} == {"front", "back"}
    assert front.ok("sync") == "back: sent nothing; received nothing\n"
    assert front.ok("sync", "--quiet") == ""
    assert not (site.folder / ".ssh").exists()


def test_a_dry_run_counts_and_changes_neither_end(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada")
    before = front.state(), back.state()
    [line] = lines(front.ok("sync", "back", "--dry-run", "--json"))
    assert (line["door"], line["sent"]["people"], line["received"]["people"]) == ("back", 1, 0)
    assert (front.state(), back.state()) == before
    assert "no other door" in front.ok("sync")


def test_one_command_brings_each_doors_changes_to_all(site):
    homes = [site.front, site.add("back"), site.add("side")]
    for number, home in enumerate(homes):
        home.enrol(f"Member {number}")
    site.front.ok("sync", "back", "side")
    assert [len(home.people()) for home in homes] == [3, 3, 3]


def test_a_door_that_is_down_is_named_until_it_has_confirmed(site):
    front, *others = site.front, site.add("back"), site.add("side"), site.add("gate")
    front.enrol("Ada")
    front.ok("sync", "back", "side", "gate")
    site.unplug("gate")
    output = front.fails("revoke", "Ada")
    assert "3 of 4 doors confirmed" in output
    assert f"gate: last contact {time.localtime().tm_year}-" in output
    assert "No route to host" in output
    assert [home.people()["Ada"] for home in others] == ["revoked", "revoked", "active"]
    behind = {row["door"]: row.get("behind") for row in lines(front.ok("doors", "list", "--json"))}
    assert behind == {"front": None, "back": False, "side": False, "gate": True}
    site.plug("gate")
    front.ok("sync", "--quiet")  # what the timer runs
    assert others[-1].people() == {"Ada": "revoked"}
    with front.open() as gallery:
        assert not any(c.behind or c.heard.error for c in contacts.contacts(gallery))


def test_a_site_of_one_door_has_nobody_to_wait_for(site):
    site.front.enrol("Ada")
    assert "confirmed" not in site.front.ok("revoke", "Ada")
    assert site.front.ok("sync", "--quiet") == ""


def test_a_door_with_no_address_confirms_by_calling_in(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada")
    back.ok("sync", "front")
    assert "address is not known" in front.fails("revoke", "Ada")
    front.fails("sync")
    back.ok("sync")
    front.ok("sync")


def test_an_erasure_leaves_no_trace_at_a_peer(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada Lovelace")
    front.ok("sync", "back")
    with back.open() as running:
        [(strip,)] = running.db.execute("SELECT sealed FROM strips").fetchall()
        assert "2 of 2 doors confirmed" in front.ok("erase", "Ada Lovelace", "--yes")
        files = b"".join(file.read_bytes() for file in back.path.iterdir())
    assert strip[100:200] not in files
    assert "Lovelace" not in back.ok("log", "--json")
    assert back.people() == {}


@pytest.mark.parametrize("callers", [("front", "back"), ("back", "front")])
def test_a_revocation_beats_a_later_grant_whoever_calls(site, callers, monkeypatch):
    front, back = site.front, site.add("back")
    id = front.enrol("Ada")
    front.ok("sync", "back")
    with monkeypatch.context() as patch, front.open() as gallery:
        patch.setattr(time, "time", lambda: 86400.0)
        status.revoke(gallery, "Ada")
    with back.open() as gallery:
        status.revoke(gallery, "Ada")
        status.reinstate(gallery, "Ada")
        people.upsert(gallery, [people.Edit("Ada", groups=["staff"])])
    site.home(callers[0]).ok("sync", callers[1])
    assert front.state() == back.state()
    assert decision(front, id) == decision(back, id) == "revoked"


def test_an_old_backup_admits_nobody_until_it_has_synced(site):
    front = site.front
    ada, bo = front.enrol("Ada"), front.enrol("Bo")
    front.ok("backup", site.folder / "old.backup")
    front.ok("revoke", "Ada")
    back = site.home("back")
    back.ok("restore", site.folder / "old.backup", "--door", "back")
    assert decision(back, bo) == "awaiting sync"
    back.ok("sync", "front", "--dry-run")
    assert decision(back, bo) == "awaiting sync"
    back.ok("sync", "front")
    assert (decision(back, ada), decision(back, bo)) == ("revoked", "allowed")
    assert front.people()["Ada"] == "revoked"


def test_a_replaced_door_that_still_answers_is_still_waited_for(site):
    site.front.enrol("Ada")
    site.front.ok("backup", site.folder / "backup")
    spare = site.home("spare")
    spare.ok("restore", site.folder / "backup")
    spare.ok("sync", "front")
    assert "2 of 2 doors confirmed" in spare.ok("revoke", "Ada")
    assert site.front.people() == {"Ada": "revoked"}


def test_a_revocation_gets_out_of_a_home_put_back_from_a_disk_image(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada")
    front.ok("sync", "back")
    shutil.copytree(front.path, site.folder / "image")
    front.enrol("Bo")
    front.ok("sync")
    shutil.rmtree(front.path)
    (site.folder / "image").rename(front.path)
    assert "2 of 2 doors confirmed" in front.ok("revoke", "Ada")
    assert front.people() == back.people() == {"Ada": "revoked", "Bo": "active"}


def test_one_name_added_at_two_doors_is_shown(site):
    for home in (site.front, site.add("back")):
        with home.open() as gallery:
            people.upsert(gallery, [people.Edit("Ada")])
    assert "same name: Ada" in site.front.ok("sync", "back")


def test_another_site_is_refused_with_nothing_changed(site):
    front, stranger = site.front, site.found("stranger")
    front.enrol("Ada")
    before = front.state(), stranger.state()
    assert "another site" in front.fails("sync", "stranger")
    assert (front.state(), stranger.state()) == before


def test_a_copied_home_and_a_missing_one_are_explained(site):
    shutil.copytree(site.front.path, site.folder / "copy")
    output = site.front.fails("sync", "copy", "empty")
    assert "a copy of its home" in output
    assert "there is no gallery" in output


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("echo irisdoor-sync 9 abc; :", "format 9"),
        ("yes; :", "does not speak"),
        ("cat; :", "echoes"),
        (r"printf 'irisdoor-sync 1 abc\n\377\377\377\377'; :", "over the limit"),
        (r"printf 'no \033[2J way' >&2; :", r"no \x1b[2J way"),
        ("no-such-ssh", "not found"),
        ("cat >/dev/null; :", "no answer for 1 s"),
    ],
)
def test_whatever_answers_in_place_of_a_door_is_refused(site, monkeypatch, command, problem):
    monkeypatch.setenv("IRISDOOR_SSH", command)
    if "no answer" in problem:
        (site.front.path / "door.toml").write_text("[sync]\nsilence_timeout_s = 1\n")
    before = site.front.state()
    assert problem in site.front.fails("sync", "back")
    assert site.front.state() == before


@pytest.mark.parametrize("place", ["-oUser=x", "a b", "host;id", "$(id)@host", ""])
def test_a_destination_stays_a_destination(site, place):
    result = site.front.run("sync", "--", place)
    assert result.exit_code == 2
    assert "not an SSH destination" in result.output
