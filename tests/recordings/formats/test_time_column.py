import numpy as np
import pandas as pd
import pytest

import lgm


@pytest.fixture
def table():
    signals = pd.DataFrame(np.random.default_rng(0).standard_normal((7680, 4)), columns=list("abcd"))
    return signals.assign(time=np.arange(7680) / 128)


def test_lost_packets_are_gaps_and_leave_the_rate_alone(table, tmp_path):
    table[table.index % 640 < 632].to_csv(tmp_path / "lossy.csv", index=False)
    recording = lgm.load_recording(tmp_path / "lossy.csv")
    assert recording.sfreq == 128 and len(recording.spans) == 12


def test_shuffled_rows_are_refused(table, tmp_path):
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    with pytest.raises(lgm.InputError, match="time order"):
        lgm.load_recording(tmp_path / "shuffled.csv")
