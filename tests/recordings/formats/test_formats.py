"""The formats that need a library or an option of their own, and the kinds of signal in them."""

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

import lgm
from lgm.recordings import file_cohort
from lgm.recordings.formats.reading import read_signals

NAMES = ("Fz", "Cz", "Pz", "Oz")


def read(source, **settings):
    return read_signals(source, None, lgm.Preprocess(**settings))


def assert_same_signals(signals, noise):
    assert signals.channels == NAMES and signals.sfreq == 128
    assert_allclose(signals.data / signals.data.std(), noise[:4] / noise[:4].std(), atol=0.01)


@pytest.mark.parametrize(
    ("name", "n_channels"),
    [("test_CA_208.cnt", 61), ("test_egi.raw", 256), ("test_nicolet_raw.data", 19)],
)
def test_the_makers_files_give_their_electrodes(real_eeg, name, n_channels):
    signals = read(real_eeg / "formats" / name)
    assert len(signals.channels) == n_channels and signals.scalp


def test_a_neuroscan_file_of_unclear_width_names_a_setting_that_works(real_eeg):
    path = real_eeg / "formats" / "scan41_short.cnt"
    with pytest.raises(lgm.InputError, match=r"data_format.*preprocess\.reader_options"):
        read(path)
    assert len(read(path, reader_options={"data_format": "int16"}).channels) > 100
    with pytest.raises(lgm.InputError, match=r"'width'.*preprocess\.reader_options"):
        read(path, reader_options={"width": 16})


def test_persyst(noise, tmp_path):
    (1000 * noise[:4].T).round().astype("<i2").tofile(tmp_path / "a.dat")
    info = "File=a.dat\nFileType=Interleaved\nSamplingRate=128\nCalibration=0.1\nWaveformCount=4\nDataType=0"
    channels = "\n".join(f"{name}-Ref={k + 1}" for k, name in enumerate(NAMES))
    patient = "First=Ada\nSex=\nHand=\nBirthDate=//\nTestDate=01/02/2020\nTestTime=03:04:05"
    (tmp_path / "a.lay").write_text(f"[FileInfo]\n{info}\n[ChannelMap]\n{channels}\n[Patient]\n{patient}\n")
    assert_same_signals(read(tmp_path / "a.dat"), noise)
    assert file_cohort(tmp_path).sources == [tmp_path / "a.lay"]


def test_nedf(noise, tmp_path):
    montage = "".join(f"<Channel{k}>{name}</Channel{k}>" for k, name in enumerate(NAMES))
    counts = {"TotalNumberOfChannels": 4, "EEGSamplingRate": 128, "NumberOfRecordsOfEEG": 3840}
    settings = "".join(f"<{key}>{value}</{key}>" for key, value in (counts | {"EEGMontage": montage}).items())
    motion = "<NumberOfChannelsOfAccelerometer>3</NumberOfChannelsOfAccelerometer>"
    header = f"<nedf><NEDFversion>1.4</NEDFversion>{motion}<EEGSettings>{settings}</EEGSettings></nedf>"
    words = np.ascontiguousarray(1000 * noise[:4].T).round().astype(">i4").view("u1").reshape(-1, 4, 4)
    samples = np.pad(words[..., 1:].reshape(-1, 12), ((0, 0), (0, 4)))
    samples = np.pad(samples.reshape(-1, 5 * 16), ((0, 0), (6, 0)))  # five samples follow each motion
    (tmp_path / "a.nedf").write_bytes(header.encode().ljust(10240, b"\0") + samples.tobytes())
    assert_same_signals(read(tmp_path / "a.nedf"), noise)


def test_curry(noise, tmp_path):
    def group(name, lines, keys=""):
        return f"\n{name} START\n{keys}\n{name} END\n{name} START_LIST\n{lines}\n{name} END_LIST\n"

    values = {
        "NumSamples": 3840,
        "NumChannels": 4,
        "NumTrials": 1,
        "SampleFreqHz": 128,
        "SampleTimeUsec": 7812.5,
    }
    values |= {f"Start{part}": 1 for part in ("Year", "Month", "Day", "Hour", "Min", "Sec", "Millisec")}
    values |= {"StartYear": 2020, "DataByteOrder": "INTEL", "AmplifierInfo": "none"}
    header = "".join(f"{key} = {value}\n" for key, value in values.items())
    device = "DataUnit = uV\nNumChanThisGroup = 4\n"
    header += f"DEVICE_PARAMETERS START\n{device}DEVICE_PARAMETERS END\n"
    header += group("LABELS", "\n".join(NAMES)) + group("SENSORS", "0 60 60\n0 0 90\n0 -60 60\n0 -90 0")
    (tmp_path / "a.cdt.dpa").write_text(header + group("IMPEDANCE_VALUES", "5 5 5 5"))
    noise[:4].T.astype("<f4").tofile(tmp_path / "a.cdt")
    assert_same_signals(read(tmp_path / "a.cdt"), noise)


def test_projectors_act_alike_in_raw_epochs_and_their_files(make_raw, tmp_path):
    raw = make_raw()
    raw.add_proj(mne.compute_proj_raw(raw, n_eeg=1, verbose="error"), verbose="error")
    expected = raw.copy().apply_proj(verbose="error").get_data()
    sources = [raw, *(mne.make_fixed_length_epochs(raw, 2, proj=proj) for proj in (True, False))]
    for k, source in enumerate(sources[:3]):
        source.save(path := tmp_path / f"{k}{'-epo' if k else '_raw'}.fif", fmt="double", verbose="error")
        sources.append(path)
    for source in sources:
        assert_allclose(read(source).data, expected, atol=1e-10)
    assert not raw.info["projs"][0]["active"] and not np.allclose(raw.get_data(), expected, atol=1e-7)


@pytest.mark.parametrize(("n_eeg", "kind"), [(6, "mag"), (32, "eeg")])
def test_spare_eeg_inputs_do_not_make_meg_eeg(make_raw, noise, n_eeg, kind):
    types = ["mag"] * 40 + ["eeg"] * n_eeg
    raw = make_raw([f"{name}{k:03d}" for k, name in enumerate(types)], types, np.tile(noise, (9, 1)))
    assert [name[:3] for name in read(raw).channels] == [kind] * types.count(kind)


def test_regions_keep_their_names_and_accelerometers_go(make_raw):
    regions = ("ACC-lh", "ACC", "PreCG.L", "label_3-rh", "insula")
    assert read(make_raw([*regions, "ACC X", "acc2", "ECG"])).channels == regions


@pytest.mark.parametrize(
    "ask",
    [
        lambda raw: lgm.fit(raw, fmin=1e-6),
        lambda raw: lgm.Preprocess(resample=1e7),
        lambda raw: lgm.Preprocess(highpass=1e-6),
    ],
)
def test_what_would_exhaust_the_memory_is_refused(make_raw, ask):
    with pytest.raises(lgm.InputError, match=r"limit of 100000|no lower than 0\.01"):
        ask(make_raw())
