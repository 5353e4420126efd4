import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lgm.recordings import spans as sp

masks = st.lists(st.booleans(), min_size=30, max_size=30).map(np.array)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(masks, masks, st.lists(st.integers(-2, 32)))
def test_cutting_keeps_exactly_the_wanted_samples_and_never_joins_across_a_break(kept, unwanted, breaks):
    spans = sp.cut(sp.split(sp.runs(kept), np.array(breaks)), unwanted)
    wanted = [k for k in range(30) if kept[k] and not unwanted[k]]
    assert [k for start, stop in spans for k in range(start, stop)] == wanted
    assert list(spans[:, 0]) == [k for k in wanted if k - 1 not in wanted or k in breaks]
