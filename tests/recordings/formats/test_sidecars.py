"""BIDS's inheritance principle, and the stages of a derivative."""

import json

import pytest
from numpy.testing import assert_allclose

import lgm
from lgm.recordings import bids_cohort
from lgm.recordings.formats.reading import read_signals

EVENT = "onset\tduration\ttrial_type\n{}\t2\tBAD_move\n"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "study [2024] *"


@pytest.fixture
def file(root, write_edf):
    labels = ["EEG Fz-Ref", "EEG Cz-Ref", "EEG T3-Ref", "EEG T4-Ref", "EEG Pz-Ref"]
    return write_edf(root / "sub-01/ses-a/eeg/sub-01_ses-a_task-rest_eeg.edf", labels)


def read(file):
    return read_signals(file, None, lgm.Preprocess())


def test_json_sidecars_merge_from_the_top_down(root, file):
    top = {"RecordingType": "epoched", "EpochLength": 5, "EEGReference": "Cz"}
    (root / "task-rest_eeg.json").write_text(json.dumps(top))
    (root / "task-other_eeg.json").write_text(json.dumps({"EEGReference": "Pz"}))
    file.with_suffix(".json").write_text("\ufeff" + json.dumps({"EpochLength": 10}), "utf-8")
    assert len(read(file).spans) == 3 and read(file).stated_reference == "Cz"
    assert bids_cohort(root).sources == [file]


def test_only_the_nearest_events_that_apply_count(root, file):
    for other in ("task-rest_run-2", "task-sums"):
        file.with_name(f"sub-01_ses-a_{other}_events.tsv").write_text(EVENT.format(20))
    assert len(read(file).spans) == 1
    (root / "task-rest_events.tsv").write_text(EVENT.format(5))
    assert read(file).spans[0, 1] == 5 * 128
    own = file.with_name("sub-01_ses-a_task-rest_events.tsv")
    own.write_text(EVENT.format(9))
    assert (read(file).spans / 128).tolist() == [[0, 9], [11, 30]]
    own.write_text("")
    assert len(read(file).spans) == 1


def test_channels_are_matched_in_any_spelling_and_strays_are_named(root, file):
    (root / "channels.tsv").write_text("name\ttype\tstatus\nT7\tEEG\tbad\nFZ\tEOG\tgood\nQ9\tEEG\tbad\n")
    signals = read(file)
    assert signals.channels == ("Cz", "T8", "Pz")
    assert signals.notes == ("channels.tsv has rows that match no channel: Q9.",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("eeg.json", '{"a": 1,}'),
        ("eeg.json", '{"RecordingType": "epoched"}'),
        ("channels.tsv", "name,type\na,b"),
    ],
)
def test_a_faulty_sidecar_is_named(root, file, name, content):
    (root / f"task-rest_{name}").write_text(content)
    with pytest.raises(lgm.InputError, match=f"sidecar .*task-rest_{name} is faulty"):
        read(file)


@pytest.mark.parametrize(("system", "front"), [("CapTrak", "0\t90\t0"), ("EEGLAB", "90\t0\t0")])
def test_electrodes_get_their_positions(root, write_edf, system, front):
    file = write_edf(root / "sub-01/eeg/sub-01_task-rest_eeg.edf", ["E1", "E2"])
    start = f"sub-01_space-{system}"
    file.with_name(f"{start}_electrodes.tsv").write_text(f"name\tx\ty\tz\nE1\t{front}\nE2\t0\t0\t95\n")
    assert "electrodes.tsv is not used" in read(file).notes[0] and not read(file).positions
    units = {"EEGCoordinateSystem": system, "EEGCoordinateUnits": "mm"}
    file.with_name(f"{start}_coordsystem.json").write_text(json.dumps(units))
    assert_allclose(list(read(file).positions.values()), [[0, 0.09, 0], [0, 0, 0.095]])


def touch(root, *names, kind="eeg"):
    for name in names:
        folders = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
        (path := root.joinpath(*folders, kind, name)).parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_sessions_bring_covariates_and_groups(root):
    touch(root, *(f"sub-0{s}_ses-{t}_task-rest_eeg.edf" for s in "12" for t in "ab"))
    (root / "participants.tsv").write_text("participant_id\tage\nsub-01\t30\nsub-02\t40\n")
    (root / "sub-01/sub-01_sessions.tsv").write_text("session_id\tdrug\tdose\nses-b\ton\t2\nses-a\toff\t0\n")
    table = bids_cohort(root, "drug").table
    assert list(table["group"]) == ["off", "on", "", ""] and list(table["age"]) == [30, 30, 40, 40]
    assert list(table["dose"][:2]) == [0, 2] and table["dose"][2:].isna().all()


def test_everybody_gets_the_final_stage(root):
    stages = ("run-1_proc-filt_raw", "epo", "proc-clean_raw", "proc-clean_epo")
    touch(root, *(f"sub-01_task-rest_{stage}.fif" for stage in stages), "sub-02_task-rest_epo.fif")
    cohort = bids_cohort(root)
    assert [path.name for path in cohort.sources] == ["sub-01_task-rest_proc-clean_epo.fif"]
    assert [row[0] for row in cohort.excluded] == ["sub-02"]
    assert "lacks the stage proc-clean_epo" in cohort.excluded[0][2]
    assert len(bids_cohort(root, proc="")) == 2 and len(bids_cohort(root, proc="filt")) == 1


def test_stages_without_an_order_are_asked_about(root):
    touch(root, "sub-01_task-rest_desc-ica_eeg.set", "sub-01_task-rest_desc-asr_eeg.set")
    with pytest.raises(lgm.InputError, match=r"desc-asr_eeg, desc-ica_eeg.*data\.desc"):
        bids_cohort(root)
    assert "ica" in bids_cohort(root, desc="ica").sources[0].name


def test_calibration_files_and_later_splits_are_no_recordings(root):
    names = ("acq-crosstalk", "task-rest_split-01", "task-rest_split-02")
    touch(root, *(f"sub-01_{name}_meg.fif" for name in names), kind="meg")
    assert [path.name for path in bids_cohort(root).sources] == ["sub-01_task-rest_split-01_meg.fif"]
