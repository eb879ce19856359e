import json

from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.research.bench import suite
from irisdoor.research.bench.timing import Row


def test_a_target_is_a_ceiling_for_times_and_a_floor_for_speed_ups():
    rows = Row("", 4, "ms", 5), Row("", 6, "ms", 5), Row("", 17, "x", 16), Row("", 9, "x", 16)
    assert [row.met for row in rows] == [True, False, True, False]
    assert Row("", 4, "ms").met is None


def test_bench_measures_every_stage_and_interface(monkeypatch):
    for name, small in {"_PICTURES": 4, "_IDLE_S": 1, "_RUNS": 1}.items():
        monkeypatch.setattr(suite, name, small)
    result = CliRunner().invoke(main, ["bench", "--json"], catch_exceptions=False)
    rows = {row["name"]: row["value"] for row in map(json.loads, result.stdout.splitlines())}
    assert rows["640x480 image to template"] > 0
    for part in ("stage: segment", "face to 2 templates", "search of 10,000", "ready", "identify"):
        assert any(part in name for name in rows), part
