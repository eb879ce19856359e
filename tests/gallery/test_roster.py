import csv
import io
import json
from datetime import date

import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.errors import InputError
from irisdoor.gallery import home, people, roster_sheet, status
from irisdoor.gallery.people import Edit
from irisdoor.gallery.roster import export_roster, import_roster

CLEAN = "name,group,ends\nJosé Núñez,staff,2027-03-31\n李明,,\n"
WANTED = [("José Núñez", ("staff",), date(2027, 3, 31)), ("李明", (), None)]


@pytest.fixture
def site(tmp_path):
    with home.create(tmp_path / "site", "front") as gallery:
        yield gallery


@pytest.fixture
def load(site, tmp_path):
    def load(content, **options):
        path = tmp_path / "roster.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_roster(site, path, **options)

    return load


def stored(gallery):
    return [(person.name, person.groups, person.ends) for person in people.everyone(gallery)]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars and spaces": CLEAN.replace(",", " | "),
    "excel": ("sep=,\n" + CLEAN).replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "titles and blanks": 'Name,"Lab" members, 2027\n,,\n\n' + CLEAN.replace("\n", "\n \n,,\n"),
    "headings": CLEAN.replace("name,group,ends", " Full Name ,GROUPS,End date (optional)"),
    "two name columns": "Surname;First name;Group;Expiry\nNúñez;José;staff;31.3.2027\n李明\n",
    "rule and total": CLEAN.replace("ends\n", "ends\n---,---,---\n") + "Total,2,\n",
    "joined files": CLEAN + CLEAN,
    "placeholders": CLEAN.replace("李明,,", "李明,-,N/A"),
    "decomposed": CLEAN.replace("é ", "e\u0301\u00a0"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_people(site, load, form):
    assert load(SAVED[form]).people.new_groups == ["staff"]
    assert stored(site) == WANTED


def test_another_encoding_is_refused_until_it_is_named(site, load):
    content = "name\nJosé\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        load(content)
    assert load(content, encoding="windows-1252").people.added == ["José"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nname,ends\nAda,\nBob,01/02/2027\n", r"row 5: '01/02/2027' is ambiguous"),
        ("name,ends\nAda,\nBob,46477\n", "row 3.*day count"),
        ("name,from,until\nAda\nBob,2027-02-01,2027-01-01\n", "row 3.*before starting"),
        ("name,group\nAda,a\n,b\n", "row 3: the name is empty"),
        ("name,group\nAda,a\nADA,b\n", "row 3.*also in row 2"),
        ("name\nAda\nLovelace, Ada\n", "row 3 has more cells"),
        ('name,notes\nAda,"tall\nBob,short\n', "row 2.*quotation"),
        ("name\nAda\nBob\x1b[2J\n", "row 3.*control character"),
        ("name,ends,until\nAda,,\n", "both give the ends"),
        ("Ada,staff\n", '"name" column'),
        ("", '"name" column'),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_bad_file_is_explained_and_changes_nothing(site, load, content, message):
    with pytest.raises(InputError, match=f"roster.csv: .*{message}"):
        load(content)
    assert stored(site) == []


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_PEOPLE", "MAX_ROWS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(roster_sheet, limit, 1)
    with pytest.raises(InputError, match="the limit is"):
        load(CLEAN)


def test_a_clash_with_what_is_stored_undoes_the_earlier_rows(site, load):
    load(CLEAN)
    with pytest.raises(InputError, match="before starting"):
        load("name,starts\nAda,\nJosé Núñez,2028-01-01\n")
    assert stored(site) == WANTED


def test_a_dry_run_and_a_repeat_change_nothing(site, load):
    planned = load(CLEAN, dry_run=True)
    assert stored(site) == []
    assert load(CLEAN) == planned
    revision = site.revision
    assert load(CLEAN).people.unchanged == planned.people.added
    assert site.revision == revision


def test_an_empty_cell_widens_rights_only_when_asked(site, load):
    load(CLEAN)
    emptied = "name,group,ends\njosé núñez,,\n"
    assert "keeps" in load(emptied).notes[0]
    assert stored(site) == WANTED
    load(emptied, clear_empty=True)
    assert stored(site)[0] == ("José Núñez", (), None)


def test_a_roster_can_bar_but_never_lifts_a_bar(site, load):
    assert load("name,status\nAda,Revoked\nBob,suspended\nCy,active\n").barred == {
        "Ada": "revoked",
        "Bob": "suspended",
    }
    notes = load("name,status\nAda,active\nBob,\nCy,lapsed\n").notes
    assert [p.status for p in people.everyone(site)] == ["revoked", "suspended", "active"]
    assert "lapsed" in notes[0] and "stays revoked" in notes[1] and "stays suspended" in notes[2]


def test_likely_slips_are_pointed_out(load):
    load("name,group\nAda,visitors\n")
    assert load("name,group,Leaves\nBob,visitor,soon\n").notes == [
        "Is the new group 'visitor' a misspelling of 'visitors'?",
        "Columns not used: Leaves",
    ]


def test_export_then_import_gives_the_same_site(site, tmp_path):
    awkward = [
        "=cmd|'/C calc'!A0",
        "+1",
        "@x",
        "-y",
        "'=z",
        "007",
        'Pat "P", Jr; 2',
        "Null",
        "ليلى",
    ]
    people.upsert(site, [Edit(text, [text], consent=f"{text}7") for text in awkward])
    people.upsert(site, [Edit("Ada", awkward, date(2027, 1, 2), date(2027, 2, 1))])
    status.revoke(site, "Ada")
    exported = "".join(export_roster(site))
    assert not any(
        c.startswith(tuple("=+-@")) for r in csv.reader(io.StringIO(exported)) for c in r
    )
    (tmp_path / "out.csv").write_text(exported, encoding="utf-8-sig", newline="")
    with home.create(tmp_path / "other", "back") as other:
        import_roster(other, tmp_path / "out.csv")
        assert "".join(export_roster(other)) == exported


def test_the_commands(site, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, ["--home", str(site.home), "people", *map(str, words)])

    path = tmp_path / "members.csv"
    path.write_text("name,group,ends\nAda,staff,01/02/2027\n")
    refused = run("import", path)
    assert refused.exit_code == 2 and "--date-order" in refused.stderr
    assert "New groups: staff" in run("import", path, "--date-order", "dmy", "--dry-run").stdout
    assert json.loads(run("import", path, "--date-order", "dmy", "--json").stdout)["added"] == [
        "Ada"
    ]
    assert run("export", path).exit_code == 0
    assert path.read_bytes() == b"\xef\xbb\xbf" + run("export").stdout_bytes
    assert '"2027-02-01"' in path.read_text() and path.stat().st_mode & 0o777 == 0o600
    (tmp_path / "link").symlink_to(path)
    assert run("export", tmp_path / "link").exit_code == 2
    assert run("export", tmp_path / "nowhere" / "a.csv").exit_code == 2
