import mne
import numpy as np
import pytest

TEN_TWENTY = "Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 O2".split()  # noqa: SIM905


@pytest.fixture
def noise():
    """Eight correlated, coloured channels of unit variance: 30 s at 128 Hz."""
    rng = np.random.default_rng(0)
    white = rng.standard_normal((8, 3841)) + 0.7 * rng.standard_normal((8, 2)) @ rng.standard_normal(
        (2, 3841)
    )
    data = white[:, 1:] + 0.8 * white[:, :-1]
    return data / data.std(axis=1, keepdims=True)


@pytest.fixture
def make_raw(noise):
    def make(names=TEN_TWENTY[:8], types="eeg", data=noise, **options):
        info = mne.create_info(list(names), 128, types)
        return mne.io.RawArray(1e-5 * data[: len(names)], info, verbose="error", **options)

    return make
