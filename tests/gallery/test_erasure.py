import io
import json
from zipfile import ZipFile

import numpy as np
from PIL import Image

from irisdoor.gallery import audit, database, dossier, erasure, log, status, upkeep
from irisdoor.gallery.log import Event
from irisdoor.gallery.view import View


def traces(site, gallery, person):
    """Pieces of the person's rows, as they lie in the files."""
    rows = site.sql(gallery, "SELECT sealed FROM records WHERE id = ?", person.id)
    for table in ("strips", "templates"):
        rows += site.sql(gallery, f"SELECT sealed FROM {table} WHERE person = ?", person.id)
    return [sealed[start:][:24] for (sealed,) in rows for start in range(0, len(sealed) - 24, 999)]


def found_in(gallery, pieces):
    content = b"".join(path.read_bytes() for path in gallery.home.glob("gallery.d*"))
    return [piece for piece in pieces if piece in content]


def test_no_trace_stays_in_the_database_its_wal_or_a_peer(site, front, monkeypatch):
    back = site.join("back")
    log.act(front, "unlock", note="for Ada Lovelace, who joins tomorrow")
    ada, _ = site.enrol(front, "Ada Lovelace", 1, 2), site.enrol(front, "Bob", 3)
    monkeypatch.setenv("SUDO_USER", "ada lovelace")
    status.suspend(front, "Bob", "took ADA LOVELACE's tools")
    monkeypatch.delenv("SUDO_USER")
    status.suspend(front, "Ada Lovelace", "the countess asked")
    site.sync(front, back)
    running = View(site.open(front.home))
    assert site.visit(running, 1) == "suspended"
    pieces = {g: [*traces(site, g, ada), b"ovelace", b"countess"] for g in (front, back)}
    assert all(len(found_in(g, pieces[g])) > 20 for g in pieces)

    receipt = erasure.erase(front, "ada lovelace")
    log.append(back, Event("granted", ada.id, note="countess again"))
    log.append(back, Event("unlock", actor="Ada Lovelace"))
    site.send(back, front)
    site.send(front, back)

    assert (receipt.eyes, receipt.log_rows) == (2, 3)
    assert receipt.remains[0].endswith(": back")
    assert site.visit(running, 1) == "nobody"
    for gallery in (front, back):
        assert found_in(gallery, pieces[gallery]) == []
        assert gallery.get(ada.id).keys() == {"erased"}
        assert site.sql(gallery, "SELECT * FROM log WHERE person = ?", ada.id) == []
        entries = list(audit.read(gallery, audit.Query()))
        assert "took (erased)'s tools" in [entry.note for entry in entries]
        assert "damaged row" not in [entry.event for entry in entries]
        assert site.visit(gallery, 3) == "suspended"


def test_an_erasure_that_a_reader_holds_up_says_so_and_is_finished_later(site, front):
    pieces = traces(site, front, site.enrol(front, "Ada", 1))
    with site.open(front.home).read(), database.impatient(front.db):
        assert "WAL" in erasure.erase(front, "Ada").remains[0]
    assert found_in(front, pieces)
    upkeep.run(front)
    assert found_in(front, pieces) == []


def test_somebody_erased_can_join_again(site, front):
    back, first = site.join("back"), site.enrol(front, "Ada", 1)
    site.sync(front, back)
    erasure.erase(front, "Ada")
    assert site.enrol(front, "Ada", 1).id != first.id
    site.sync(back, front)
    assert site.visit(back, 1) == "allowed"


def test_a_member_is_given_all_of_their_data_and_nobody_elses(site, front, tmp_path):
    ada, bob = site.enrol(front, "Ada", 1, 2), site.enrol(front, "Bob", 3)
    log.append(front, Event("granted", ada.id), Event("denied", bob.id))
    dossier.write(front, "Ada", tmp_path / "ada.zip")
    with ZipFile(tmp_path / "ada.zip") as archive:
        assert json.loads(archive.read("person.json"))["consent"] == "form 1"
        visits = archive.read("log.csv").decode()
        strip = np.asarray(Image.open(io.BytesIO(archive.read("eye-2/strip-1.png"))))
        assert "eye-1/template-1.bin" in archive.namelist()
    assert "granted" in visits and "Bob" not in visits
    assert np.array_equal(strip, site.strip(2).pixels)
