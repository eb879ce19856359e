import os
from datetime import date
from pathlib import Path

import pytest

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import audit, groups, people, status
from irisdoor.gallery.people import Edit
from irisdoor.gallery.view import View


def events(gallery):
    return [entry.event for entry in audit.read(gallery, audit.Query())]


def test_either_eye_opens_and_a_strangers_does_not(site, front):
    ada = site.enrol(front, "Ada", 1, 2)
    assert (ada.eyes, ada.consent) == (2, "form 1")
    assert [site.visit(front, eye) for eye in (1, 2, 3)] == ["allowed", "allowed", "nobody"]


@pytest.mark.parametrize(("revoked", "named"), [(False, "Ada$"), (True, r"Ada \(revoked\)")])
def test_a_known_eye_is_refused_with_its_name(site, front, revoked, named):
    site.enrol(front, "Ada", 1, 2)
    if revoked:
        status.revoke(front, "Ada")
    before = site.dump(front)
    with pytest.raises(RefusedError, match=named):
        site.enrol(front, "Eve", 3, 2)
    assert site.dump(front) == before


def test_the_real_duplicate_is_refused(run):
    data = Path(os.environ.get("IRISDOOR_DATA", "/nonexistent"))
    if not data.is_dir():
        pytest.skip("IRISDOOR_DATA is not set")
    [first] = [path for path in (data / "eyes/iitd").iterdir() if int(path.name) == 53]
    run("enroll", "First", "--consent", "form", "--images", first)
    again = run("enroll", "Again", "--consent", "form", "--images", data / "repeats/iitd", status=1)
    assert "First" in again.stderr


def test_only_replace_renews_eyes(site, front):
    site.enrol(front, "Ada", 1, 2)
    with pytest.raises(RefusedError, match="--replace"):
        site.enrol(front, "ADA", 3)
    with pytest.raises(InputError, match="did you mean Ada"):
        site.enrol(front, "Adda", 3, replace=True)
    site.enrol(front, "Ada", 2, 3, replace=True)
    assert [site.visit(front, eye) for eye in (1, 2, 3)] == ["nobody", "allowed", "allowed"]


def test_enrolling_lifts_no_bar(site, front):
    site.enrol(front, "Ada", 1)
    status.suspend(front, "Ada")
    assert site.enrol(front, "Ada", 2, replace=True).status == "suspended"
    status.revoke(front, "Ada")
    with pytest.raises(RefusedError, match="reinstate"):
        site.enrol(front, "Ada", 3, replace=True)


def test_enrolment_needs_consent_and_a_group_that_exists(site, front):
    with pytest.raises(InputError, match="consent"):
        site.enrol(front, "Ada", 1, consent="")
    with pytest.raises(InputError, match="no group 'stafff'"):
        site.enrol(front, "Ada", 1, groups=["stafff"])
    assert people.everyone(front) == []


def test_somebody_imported_is_enrolled_later_with_their_rights(site, front):
    people.upsert(front, [Edit("Ada", ["staff"], ends=date(2099, 1, 1))])
    ada = site.enrol(front, "ada", 1)
    assert (ada.name, ada.groups, ada.ends) == ("Ada", ("staff",), date(2099, 1, 1))
    assert people.everyone(front) == [ada]


def test_an_upsert_is_all_or_nothing_and_repeatable(site, front):
    edits = [Edit("Zoë", ["Staff"]), Edit("李雷", ["staff", "night"])]
    before = site.dump(front)
    planned = people.upsert(front, edits, dry_run=True)
    with pytest.raises(InputError, match="before starting"):
        people.upsert(front, [*edits, Edit("Bob", starts=date(2030, 1, 2), ends=date(2030, 1, 1))])
    with pytest.raises(InputError, match="twice"):
        people.upsert(front, [*edits, Edit("zoe\u0308")])
    assert site.dump(front) == before
    assert people.upsert(front, edits) == planned
    assert (planned.added, planned.new_groups) == (["Zoë", "李雷"], ["Staff", "night"])
    status.revoke(front, "Zoë")
    before = site.dump(front)
    assert people.upsert(front, edits).unchanged == ["Zoë", "李雷"]
    assert site.dump(front) == before
    assert people.upsert(front, [Edit("ZOË", [])]).changed == ["Zoë"]
    assert people.find(front, "Zoë").status == "revoked"


@pytest.mark.parametrize("name", ["", " \u200b ", "x" * 201, "a\x1b[2Jb", "a\u202eb", "a\udc80"])
def test_a_bad_name_is_refused(front, name):
    with pytest.raises(InputError):
        people.upsert(front, [Edit(name)])


def test_suspension_and_revocation_are_separate(site, front):
    site.enrol(front, "Ada", 1)
    status.suspend(front, "Ada")
    assert site.visit(front, 1) == "suspended"
    status.revoke(front, "Ada")
    assert status.resume(front, "Ada").status == "revoked"
    with pytest.raises(RefusedError, match="reinstate"):
        status.resume(front, "Ada")
    status.suspend(front, "Ada")
    assert status.reinstate(front, "Ada").status == "suspended"
    status.resume(front, "Ada")
    assert site.visit(front, 1) == "allowed"
    assert events(front)[-4:] == ["resumed", "suspended", "reinstated", "resumed"]


def test_the_pupil_exemption_is_for_one_person_and_logged(site, front):
    ada, _ = site.enrol(front, "Ada", 1), site.enrol(front, "Bob", 2)
    view = View(front)
    for exempt, event in ((True, "pupil check waived"), (False, "pupil check required")):
        people.change(front, Edit("Ada"), pupil_exempt=exempt)
        view.refresh()
        assert view.pupil_exempt == ({ada.id} if exempt else set())
        assert events(front)[-1] == event


def test_a_spreadsheets_typography_is_the_same_name(front):
    people.upsert(front, [Edit("Mary-Ann O'Brien")])
    assert people.upsert(front, [Edit("mary\u2013ann  O\u2019Brien")]).added == []


def test_a_rename_cannot_take_anothers_name(front):
    people.upsert(front, [Edit("Ada"), Edit("Bob")])
    with pytest.raises(RefusedError):
        people.change(front, Edit("Ada"), rename="bob")
    assert people.change(front, Edit("Ada"), rename="ADA").name == "ADA"


def test_a_group_is_removed_only_when_empty(front):
    people.upsert(front, [Edit("Ada", ["staff"])])
    with pytest.raises(RefusedError, match="members"):
        groups.remove(front, "Staff")
    people.change(front, Edit("Ada", []))
    groups.remove(front, "Staff")
    assert groups.groups(front) == []
