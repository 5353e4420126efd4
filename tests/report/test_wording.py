import math

from lgm.wording import brief, interval, p_equals


def test_what_is_missing_never_reads_as_a_number():
    assert brief(None) == brief(math.nan) == interval(None) == interval((math.nan, 0, 1)) == "n/a"
    assert interval((1, None, None)) == "1.00 (no interval)"


def test_signs_and_extremes():
    assert interval((-0.001, -math.inf, 2), 1) == "0.0 (−∞ to 2.0)"
    assert [brief(value) for value in (1024.0, -0.012345)] == ["1024", "−0.0123"]
    assert [p_equals(p) for p in (1e-9, 0.0494, 1)] == ["p < 0.001", "p = 0.049", "p = 1.00"]
