import edfio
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


@pytest.fixture
def write_edf(noise):
    """EDF+ in records of 1 s that begin at `starts`. An event is (onset, duration, text) on that clock."""

    def write(path, labels=TEN_TWENTY[:8], starts=None, events=(), encoding="utf-8"):
        signals = [edfio.EdfSignal(x, 128, label=name) for x, name in zip(noise, labels, strict=False)]
        room = [edfio.EdfAnnotation(0, None, "x" * 120)]
        content = bytearray(edfio.Edf(signals, annotations=room).to_bytes())
        header, samples = 256 * (len(labels) + 2), 256 * len(labels)
        size = (len(content) - header) // 30
        if starts is not None:
            content[192:197] = b"EDF+D"
        for k, start in enumerate(range(30) if starts is None else starts):
            texts = [
                f"+{at}\x15{length}\x14{text}\x14\0" for at, length, text in events if 0 <= at - start < 1
            ]
            line = "".join([f"+{start}\x14\x14\0", *texts]).encode(encoding)
            content[header + k * size + samples : header + (k + 1) * size] = line.ljust(size - samples, b"\0")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return write
