"""Damage never grants, and never passes for an empty gallery."""

import random
import shutil
import sqlite3
import stat
import time
from datetime import date

import numpy as np
import pytest

from irisdoor.errors import RefusedError, StorageError
from irisdoor.gallery import audit, groups, health, home, hours, people, status
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris import lbp, template
from irisdoor.iris.strip import Strip


def test_commits_are_durable_and_deletions_overwritten(front):
    settings = ("journal_mode", "synchronous", "secure_delete")
    assert [front.db.execute(f"PRAGMA {s}").fetchone()[0] for s in settings] == ["wal", 2, 1]


def test_files_are_the_owners_alone_and_hold_nothing_in_the_clear(site, front):
    site.enrol(front, "Ada Lovelace", 1, consent="blue folder")
    status.suspend(front, "Ada Lovelace", "ada  LOVELACE asked")
    strip = site.strip(1)
    secrets = [b"lovelace", b"blue folder", strip.pixels.tobytes()[:32].lower()]
    secrets.append(lbp.derive_templates([strip])[0].to_bytes()[:32].lower())
    assert stat.S_IMODE(front.home.stat().st_mode) == 0o700
    for path in [*front.home.iterdir(), site.backup(front)]:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600, path
        assert not any(secret in path.read_bytes().lower() for secret in secrets), path


def test_a_second_init_changes_nothing(site, front):
    site.enrol(front, "Ada", 1)
    with pytest.raises(RefusedError, match="already holds"):
        home.create(front.home, "other")
    assert site.visit(site.open(front.home), 1) == "allowed"


def test_the_key_can_be_on_other_media_or_a_credential(tmp_path, monkeypatch):
    folder, stick = tmp_path / "home", tmp_path / "stick"
    folder.mkdir(), stick.mkdir()
    (folder / "door.toml").write_text(f"[site]\nkey_file = '{stick}/site.key'")
    home.create(folder, "front").close()
    assert not (folder / "site.key").exists()
    stick.rename(tmp_path / "credentials")
    with pytest.raises(StorageError, match="mount"):
        Gallery(folder)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "credentials"))
    with Gallery(folder) as gallery:
        assert gallery.door == "front"


def test_a_newer_format_is_refused(site, front):
    site.sql(front, "PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="upgrade"):
        Gallery(front.home)


def test_a_running_door_sees_each_change_at_its_next_look(site, front):
    view = View(site.open(front.home))
    assert site.visit(view, 1) == "nobody"
    site.enrol(front, "Ada", 1)
    assert site.visit(view, 1) == "allowed"
    matcher = view.matcher
    assert not view.refresh()
    status.revoke(front, "Ada")
    assert site.visit(view, 1) == "revoked"
    assert view.matcher is matcher
    status.reinstate(front, "Ada")
    front.set_lockdown(True)
    assert site.visit(view, 1) == "lockdown"


@pytest.mark.parametrize("harm", ["flip", "delete", "roll back", "swap"])
def test_a_revoked_persons_record_cannot_be_undone(site, front, harm):
    ada, bob = site.enrol(front, "Ada", 1), site.enrol(front, "Bob", 2)
    before = dict(site.sql(front, "SELECT * FROM records"))
    status.revoke(front, "Ada")
    if harm == "flip":
        site.flip(front, "records", f"id = '{ada.id}'")
    elif harm == "delete":
        site.sql(front, "DELETE FROM records WHERE id = ?", ada.id)
    else:
        old = before[bob.id if harm == "swap" else ada.id]
        site.sql(front, "UPDATE records SET sealed = ? WHERE id = ?", old, ada.id)
    assert site.visit(front, 1) == "nobody"
    assert not View(front).decide(ada.id, time.time()).granted
    assert health.check(front) == [f"record {ada.id} is damaged"]
    with pytest.raises(DamagedError):
        site.enrol(front, "Eve", 1)


def test_damage_to_one_member_does_not_shut_out_the_rest(site, front, run):
    ada = site.enrol(front, "Ada", 1)
    site.enrol(front, "Bob", 2)
    site.flip(front, "records", f"id = '{ada.id}'")
    assert (site.visit(front, 1), site.visit(front, 2)) == ("nobody", "allowed")
    listed = run("people", "list", status=2)
    assert "Bob" in listed.stdout and ada.id in listed.stderr


@pytest.mark.parametrize("kind", ["g", "h"])
def test_a_damaged_right_never_grants(site, front, kind):
    groups.set_group(front, "members", windows=hours.parse("daily 00:00-24:00"))
    groups.set_holidays(front, date(2030, 1, 1), date(2030, 1, 1), "")
    site.enrol(front, "Ada", 1, groups=["members"])
    assert site.visit(front, 1) == "allowed"
    site.sql(front, f"DELETE FROM records WHERE id GLOB '{kind}*'")
    assert site.visit(front, 1) == "gallery damaged"


def test_eyes_are_bound_to_their_person_eye_and_enrolment(site, front):
    ada, eve = site.enrol(front, "Ada", 1), site.enrol(front, "Eve", 2, 3)
    status.revoke(front, "Eve")
    old = {t: site.sql(front, f"SELECT * FROM {t}") for t in ("strips", "templates")}
    site.enrol(front, "Ada", 4, replace=True)
    for source, eye in ((ada.id, 1), (eve.id, 2)):
        for table, rows in old.items():
            sealed = next(row[2] for row in rows if row[:2] == (source, 0))
            site.sql(front, f"UPDATE {table} SET sealed = ? WHERE person = ?", sealed, ada.id)
        assert site.visit(front, eye) in ("nobody", "revoked")
    site.sql(front, "UPDATE strips SET eye = eye + 5 WHERE person = ? AND eye = 0", eve.id)
    site.sql(front, "UPDATE strips SET eye = 0 WHERE person = ? AND eye = 1", eve.id)
    assert "the strips of Eve are damaged" in health.check(front)


def test_a_damaged_template_is_derived_again_from_its_strips(site, front):
    site.enrol(front, "Ada", 1)
    site.flip(front, "templates")
    assert len(health.check(front)) == 1
    assert site.visit(front, 1) == "allowed"
    assert health.check(front) == []


def test_losing_a_revoked_persons_eyes_is_no_opening_for_their_double(site, front):
    back = site.join("back")
    eve = site.enrol(front, "Eve", 1)
    status.revoke(front, "Eve")
    site.enrol(back, "Alias", 1)
    site.sync(front, back)
    for table in ("strips", "templates"):
        site.flip(front, table, f"person = '{eve.id}'")
    assert site.visit(front, 1) == "gallery damaged"
    assert "nobody is admitted" in View(front).problems()[0]
    with pytest.raises(DamagedError):
        site.enrol(front, "Another", 2)


def test_a_new_encoder_derives_new_templates(site, front, monkeypatch):
    site.enrol(front, "Ada", 1)
    derive, calls = lbp.derive_templates, []

    def mirrored(strips):
        calls.append(len(strips))
        return derive([Strip(np.flip(strip.pixels).copy(), strip.mask) for strip in strips])

    monkeypatch.setattr(template, "ENCODER", "mirrored")
    monkeypatch.setattr(lbp, "derive_templates", mirrored)
    assert site.visit(front, 1) == "nobody"  # a probe of the old encoder finds no old template
    view = View(front)
    assert calls == [1]
    [owner] = view.matcher.owners_of(mirrored([site.strip(1, shot=1)]))
    assert view.name(owner) == "Ada"
    assert calls == [1, 1]  # the gallery's were derived once, and kept


def test_an_older_file_put_back_is_refused(site, front, tmp_path):
    site.enrol(front, "Ada", 1)
    with sqlite3.connect(tmp_path / "old.db") as copy:
        front.db.backup(copy)
    copy.close()
    status.revoke(front, "Ada")
    front.close()
    shutil.copy(tmp_path / "old.db", front.path)
    with pytest.raises(DamagedError, match="older"):
        Gallery(front.home)


@pytest.mark.parametrize("harm", ["gone", "empty", "cut", "noise", "no root", "no records"])
def test_a_ruined_file_is_never_an_empty_gallery(site, front, run, harm):
    site.enrol(front, "Ada", 1)
    front.close()
    if harm == "gone":
        front.path.unlink()
    elif harm.startswith("no "):
        site.sql(front, f"DELETE FROM {harm[3:]}")
    else:
        content = {"empty": b"", "cut": front.path.read_bytes()[:9000], "noise": b"x" * 9000}
        front.path.write_bytes(content[harm])
    assert "irisdoor restore" in run("people", "list", status=2).stderr
    run("init", "--door", "front", status=1 if harm == "no records" else 2)


def test_flipped_bytes_never_grant_wrongly_or_hide_people(site, front):
    ids = [site.enrol(front, name, eye).id for eye, name in enumerate(["Ada", "Eve"])]
    status.revoke(front, "Eve")
    front.close()
    sound, rng, noticed = front.path.read_bytes(), random.Random(1), 0
    for position in [*rng.sample([i for i, byte in enumerate(sound) if byte], 150), *range(16, 64)]:
        flipped = bytearray(sound)
        flipped[position] ^= 1 << rng.randrange(8)
        front.path.write_bytes(flipped)
        try:
            with Gallery(front.home, read_only=True) as gallery:
                view = View(gallery)
                assert site.visit(view, 1) != "allowed"
                assert view.people.keys() | view.damaged >= set(ids)
                list(audit.read(gallery, audit.Query()))
                noticed += bool(view.damaged)
        except StorageError:
            noticed += 1
    assert noticed


def test_a_failed_block_leaves_nothing(site, front):
    before = site.dump(front)
    with pytest.raises(KeyboardInterrupt), front.write():
        site.enrol(front, "Ada", 1)
        raise KeyboardInterrupt
    assert site.dump(front) == before
    assert people.everyone(front) == []
