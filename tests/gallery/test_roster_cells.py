import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irisdoor.gallery.roster_cells import as_text, csv_line, from_text


@pytest.mark.parametrize("cell", ["=1+1", "+44 20", "-x", "@SUM(A1)", " =1", "\t1", "007", "1E5"])
def test_formulas_and_fragile_numbers_are_escaped(cell):
    assert as_text(cell) == f"'{cell}"


def test_a_row_leaves_plain_cells_alone():
    row = ["'t Hooft", 'say "hi"', None, -1.5, "=A1"]
    assert csv_line(row) == '"\'t Hooft","say ""hi""","","-1.5","\'=A1"\r\n'


@settings(derandomize=True, deadline=None)
@given(st.text("'=-@ \t01ea", max_size=6))
def test_escaping_is_undone(cell):
    assert from_text(as_text(cell)) == cell
