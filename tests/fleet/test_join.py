"""Joining, dedicated keys and retiring, against real sshds on loopback."""

import json
import shlex
import shutil
import stat
import subprocess

import pytest

from irisdoor.fleet import contacts, keys
from irisdoor.gallery import doors
from irisdoor.gallery import home as homes


@pytest.fixture
def front(machine):
    front = machine("front")
    homes.create(front.path, "front").close()
    front.enrol("Ada")
    return front


def join(member, name, *options):
    address = member.machine.address
    return member.ok("join", f"{name}.test", "--door", name, "--my-address", address, *options)


def forget_admin(*members):
    for member in members:
        member.machine.forget_admin()


def log_in(caller, callee, command):
    ssh = shlex.split(caller.environment["IRISDOOR_SSH"])
    key, where = caller.path / "sync.key", f"ssh://{callee.machine.address}"
    return subprocess.run(
        [*ssh, "-oBatchMode=yes", "-i", key, where, command], input=b"", capture_output=True
    )


def test_joined_doors_reach_each_other_with_keys_that_only_sync(front, machine):
    back, side = machine("back"), machine("side")
    back.machine.authorized_keys.write_bytes(b"# caf\xe9\nssh-ed25519 AAAA admin@laptop")
    homes.create(side.path, "side").close()
    join(front, "back")
    assert "3 of 3 doors confirmed" in join(front, "side")
    forget_admin(front, back, side)
    assert "3 of 3 doors confirmed" in back.ok("revoke", "Ada")
    assert front.people() == side.people() == {"Ada": "revoked"}
    assert back.machine.authorized_keys.read_bytes().startswith(
        b"# caf\xe9\nssh-ed25519 AAAA admin@laptop\nrestrict,"
    )
    assert log_in(side, back, "echo shell").stdout.startswith(b"irisdoor-sync 1 ")
    assert stat.S_IMODE((back.path / "sync.key").stat().st_mode) == 0o600


def test_retiring_shuts_a_door_out_everywhere(front, machine):
    back, gate = machine("back"), machine("gate")
    join(front, "back")
    join(front, "gate", "--limited")
    with gate.open() as gallery:
        assert gallery.root.authority is None
    forget_admin(front, back, gate)
    assert "3 of 3 doors confirmed" in gate.ok("suspend", "Ada")
    assert "2 of 2 doors confirmed" in front.ok("doors", "retire", "gate", "--yes")
    assert gate.fails("sync").count("Permission denied") == 2
    assert "this one, retired" in gate.ok("doors", "list")


def test_a_laptop_is_a_peer_that_nobody_waits_for(front, machine):
    laptop, back = machine("laptop"), machine("back")
    laptop.machine.stop()
    side = machine("side")
    join(front, "back")
    laptop.ok("clone", "front.test")
    assert "3 of 3 doors confirmed" in laptop.ok("join", "side.test", "--door", "side")
    forget_admin(front, back, side)
    assert "3 of 3 doors confirmed" in side.ok("revoke", "Ada")
    laptop.ok("sync", "back")
    assert laptop.people() == {"Ada": "revoked"}
    assert not laptop.machine.authorized_keys.exists()


@pytest.mark.parametrize("place", ["back", "back.test"], ids=["dedicated key", "own login"])
def test_a_changed_host_key_is_refused(front, machine, place):
    back = machine("back")
    join(front, "back")
    back.machine.stop()
    (back.machine.folder / "ssh_host_ed25519_key").unlink()
    keys.make_key(back.machine.folder / "ssh_host_ed25519_key")
    back.machine.start()
    front.enrol("Bo")
    assert "Host key verification failed" in front.fails("sync", place)
    assert back.people() == {"Ada": "active"}


def test_an_unknown_host_is_not_handed_the_site_key(front, machine, network):
    back = machine("back")
    network.known_hosts.write_text("")
    assert "Host key verification failed" in front.fails("join", "back.test", "--door", "back")
    assert [file.name for file in back.path.iterdir()] == ["door.toml"]


def test_a_join_whose_key_does_not_work_says_so(front, machine):
    back = machine("back")
    settings = back.path / "door.toml"
    right = settings.read_text()
    settings.write_text(right.replace("/authorized_keys", "/unread"))
    output = front.fails("join", "back.test", "--door", "back", "--address", back.machine.address)
    assert "Permission denied" in output
    settings.write_text(right)
    assert "2 of 2 doors confirmed" in join(front, "back")


def test_keys_that_cannot_be_written_do_not_hold_up_a_revocation(site):
    site.front.enrol("Ada")
    site.front.ok("join", "back", "--door", "back")
    (site.folder / "back/door.toml").write_text("[sync]\nauthorized_keys = 'door.toml/keys'\n")
    assert "2 of 2 doors confirmed" in site.front.ok("revoke", "Ada")
    assert "back cannot update its SSH keys" in site.front.fails("sync")


def test_a_door_behind_a_jump_host(front, machine, network):
    back = machine("back")
    with network.ssh_config.open("a") as config:
        config.write("ProxyJump front.test\n")
    join(front, "back")
    assert "2 of 2 doors confirmed" in front.ok("revoke", "Ada")
    assert back.people() == {"Ada": "revoked"}
    assert front.machine.log.read_text().count("Accepted publickey") >= 2


def test_joining_again_changes_nothing_and_a_dead_door_is_replaced(site):
    front = site.front
    front.enrol("Ada")
    front.ok("join", "back", "--door", "back", "--limited")
    before = front.state()
    front.ok("join", "back")
    assert front.state() == before
    shutil.rmtree(site.folder / "back")
    assert "--replace" in front.fails("join", "back", "--door", "Back")
    assert not (site.folder / "back").exists()
    front.ok("join", "back", "--door", "back", "--replace")
    rows = map(json.loads, front.ok("doors", "list", "--json").splitlines())
    states = {(row["role"], row["state"]) for row in rows if row["door"] == "back"}
    assert states == {("limited", "replaced"), ("limited", "in service")}
    assert site.home("back").people() == {"Ada": "active"}


def test_an_id_that_starts_like_a_door_record_keeps_its_first_letter(site):
    with site.front.open() as gallery:
        assert contacts.door_of(gallery, "d" * 20).id == "d" * 20


def test_a_home_in_use_by_another_site_is_left_alone(site):
    stranger = site.found("stranger")
    stranger.enrol("Bo")
    before = site.front.state(), stranger.state()
    assert "another site" in site.front.fails("join", "stranger")
    assert "another site" in stranger.fails("clone", "front")
    assert (site.front.state(), stranger.state()) == before


def test_a_door_hands_over_what_it_has_before_it_is_limited(site):
    front, back = site.front, site.add("back")
    front.ok("sync", "back")
    back.enrol("Bo")
    assert "2 of 2 doors confirmed" in front.ok("doors", "set", "BACK", "--role", "limited")
    assert front.people() == {"Bo": "active"}
    assert "limited" in back.fails("join", "side", "--door", "side")
    assert "cannot limit itself" in front.fails("doors", "set", "front", "--role", "limited")


@pytest.mark.parametrize(
    "field",
    [
        {"key": "ssh-ed25519 AAAA\nssh-ed25519 BBBB"},
        {"key": 'command="id" AAAA'},
        {"user": "-oX"},
        {"address": "-oX"},
        {"host_keys": ["ssh-ed25519 AAAA\n* ssh-ed25519 BBBB"]},
    ],
)
def test_a_link_that_is_more_than_text_counts_as_none(field):
    link = {"key": "ssh-ed25519 AAAA", "user": "irisdoor", "host_keys": [], "address": "[::1]:22"}
    assert keys.link_of(doors.Door("id", link=json.dumps(link).encode()))
    assert keys.link_of(doors.Door("id", link=json.dumps(link | field).encode())) is None
