"""Networks that a release stored open whole."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lgm


@pytest.mark.parametrize("name", ["v1_convex", "v1_glasso", "v1_bayes_latent", "v1_bayes_factor"])
def test_format_1_gives_what_it_gave(name, real_eeg, tmp_path):
    folder = real_eeg.parent / "released"
    if not folder.is_dir():
        pytest.skip(f"no stored networks at {folder}")
    stored = lgm.Network.load(folder / f"{name}.npz")
    stored.save(tmp_path / "again.npz")
    with np.load(folder / "expected.npz") as every:
        expected = {key.split("/")[1]: every[key] for key in every if key.startswith(f"{name}/")}
    assert len(expected) > 20
    for net in (stored, lgm.Network.load(tmp_path / "again.npz")):
        assert net.edge_range is None and "trade-off" not in net.summary()
        for field, value in expected.items():
            check = assert_allclose if value.dtype.kind in "fc" else assert_array_equal
            check(getattr(net, field), value, err_msg=field)
