import pytest

import lgm


@pytest.fixture(scope="session")
def spectra_of():
    def compute(data, band=(4, 30), **options):
        return lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"band": band}, **options)["band"]

    return compute
