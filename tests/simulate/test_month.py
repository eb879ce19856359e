from irisdoor.simulate.month import live_a_month


def test_a_short_month_of_faults_ends_with_a_log_that_agrees_with_the_pin(tmp_path):
    month = live_a_month(tmp_path, visits=1000)
    assert len(month.scenes) == 13, "a kind of fault never happened"
    assert month.openings > 800
    assert (month.wrong, month.disagreements, month.lost_rows) == (0, 0, 0)
    assert month.objects[1] - month.objects[0] < 800, "a leak of one object a visit"
