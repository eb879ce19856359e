import shutil
from pathlib import Path

import pytest

from irisdoor.errors import InputError, RefusedError, StorageError
from irisdoor.gallery import (
    audit,
    backup,
    database,
    doors,
    erasure,
    eyes,
    health,
    home,
    people,
    status,
)
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.view import View


@pytest.fixture
def saved(site, front):
    for eye, name in enumerate(["Ada", "Bob", "Eve"], 1):
        site.enrol(front, name, eye)
    return site.backup(front)


def visits(site, gallery):
    return [site.visit(gallery, eye) for eye in (1, 2, 3)]


def test_a_fresh_home_replaces_a_dead_door(site, front, saved):
    new = site.restore(saved)
    assert (new.door, doors.others(new)) == ("front", [])
    assert new.replica != front.replica
    assert visits(site, new) == ["allowed"] * 3
    assert len(list(audit.read(new, audit.Query(events=["enrolled"])))) == 3


def test_another_door_admits_nobody_until_it_has_synced(site, front, saved):
    status.revoke(front, "Eve")
    back, side = site.restore(saved, door="back"), site.restore(saved, door="side")
    site.sync(back, side)  # neither knows more than the backup
    site.restore(saved, back.home)
    assert visits(site, back) == ["awaiting sync"] * 3
    site.sync(back, front)
    assert visits(site, back) == ["allowed", "allowed", "revoked"]
    assert backup.trust_backup(side)
    assert visits(site, side) == ["allowed"] * 3


def test_a_replacement_waits_if_the_backup_lists_other_doors(site, front, saved):
    site.join("back")
    assert site.restore(site.backup(front)).awaiting_sync
    assert not site.restore(site.backup(front), trust=True).awaiting_sync


def test_a_live_home_merges_stays_open_and_brings_nobody_back(site, front, saved):
    back = site.join("back")
    site.enrol(back, "Cy", 4)
    status.revoke(front, "Eve")
    erasure.erase(front, "Bob")
    for path in (saved, site.backup(back), saved):
        site.restore(path, front.home)
    assert visits(site, front) == ["allowed", "nobody", "revoked"]
    assert [person.name for person in people.everyone(front)] == ["Ada", "Cy", "Eve"]
    assert len(list(audit.read(front, audit.Query(events=["enrolled"])))) == 4


def test_a_backup_is_one_state_and_holds_up_no_writer(site, front, saved, monkeypatch):
    other, load = site.open(front.home), eyes.load

    def load_while_others_write(*arguments):
        if not other.lockdown:
            with database.impatient(other.db):
                other.set_lockdown(True)
                assert "WAL" in erasure.erase(other, "Eve").remains[0]
        return load(*arguments)

    monkeypatch.setattr(eyes, "load", load_while_others_write)
    assert visits(site, site.restore(site.backup(front))) == ["allowed"] * 3
    assert [person.name for person in people.everyone(front)] == ["Ada", "Bob"]


def test_a_wrong_passphrase_or_damaged_file_changes_nothing(site, front, saved, tmp_path):
    sound, before = saved.read_bytes(), site.dump(front)
    cases = [(sound, "wrong"), (b"", "secret"), (sound + b"x", "secret"), (sound[:-32], "secret")]
    for at in (0, 16, 20, 35, 60, len(sound) // 2, len(sound) - 1):
        cases.append((sound[:at], "secret"))
        cases.append((sound[:at] + bytes([sound[at] ^ 64]) + sound[at + 1 :], "secret"))
    for content, passphrase in cases:
        saved.write_bytes(content)
        with pytest.raises(InputError, match=saved.name):
            backup.verify(saved, passphrase)
        for folder in (front.home, tmp_path / "fresh"):
            with pytest.raises(InputError, match=saved.name):
                backup.restore(folder, saved, passphrase)
    assert site.dump(front) == before
    assert not (tmp_path / "fresh").exists()


def test_another_sites_home_is_taken_over_only_if_unused(site, saved, tmp_path):
    other = site.keep(home.create(tmp_path / "other", "gate"))
    site.enrol(other, "Cy", 4)
    with pytest.raises(RefusedError, match="another site"):
        site.restore(saved, other.home)
    home.create(tmp_path / "unused", "gate").close()
    assert site.visit(site.restore(saved, tmp_path / "unused"), 1) == "allowed"


def test_a_backup_overwrites_only_a_backup_and_only_with_a_sound_one(site, front, saved):
    with pytest.raises(InputError, match="not a backup"):
        backup.write(front, front.home / "site.key", "secret")
    with pytest.raises(StorageError, match="cannot write"):
        backup.write(front, site.folder / "nowhere" / "file", "secret")
    site.flip(front, "strips")
    with pytest.raises(DamagedError):
        backup.write(front, saved, "secret")
    assert backup.verify(saved, "secret").people == 3


def test_a_backup_mends_damaged_rows_without_lifting_a_later_revocation(site, front, saved):
    status.revoke(front, "Eve")
    erasure.erase(front, "Bob")
    for table in ("records", "strips", "templates"):
        site.flip(front, table)
    site.restore(saved, front.home)
    assert health.check(front) == []
    assert visits(site, front) == ["allowed", "nobody", "revoked"]


def test_a_ruined_file_is_rebuilt_under_a_running_door(site, front, saved):
    view = View(front)
    site.flip(front, "root")
    site.restore(saved, front.home)
    assert site.visit(view, 1) == "allowed"
    assert (front.home / "gallery.damaged").exists()
    erasure.erase(front, "Ada")
    assert not list(front.home.glob("gallery.damaged*"))


def test_a_rebuild_keeps_the_revocations_that_can_still_be_read(site, front, saved):
    status.revoke(front, "Eve")
    erasure.erase(front, "Bob")
    [(page,)] = site.sql(front, "SELECT rootpage FROM sqlite_schema WHERE name = 'log'")
    front.close()
    with front.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    new = site.restore(saved, front.home)
    assert visits(site, new) == ["allowed", "nobody", "revoked"]
    assert health.check(new) == []


def test_a_lost_key_is_put_back_and_the_gallery_kept(site, front, saved):
    status.revoke(front, "Eve")
    (front.home / "site.key").unlink()
    again = site.restore(saved, front.home)
    assert (again.replica, site.visit(again, 3)) == (front.replica, "revoked")


def test_the_first_formats_still_open(tmp_path):
    """A home and a backup as release 0.1 wrote them. Never make these files anew."""
    samples = Path(__file__).parent / "format-1"
    shutil.unpack_archive(samples / "home.zip", tmp_path / "home")
    backup.restore(tmp_path / "new", samples / "site.backup", "format one")
    for folder in ("home", "new"):
        with home.open_if_live(tmp_path / folder) as gallery:
            view = View(gallery)
            found = {p.name: (p.status, p.eyes, p.groups) for p in view.people.values()}
            assert found == {"Ada": ("active", 1, ("night",)), "Eve": ("revoked", 0, ())}
            assert view.matcher and not view.unreadable_eyes
            assert health.check(gallery) == []
