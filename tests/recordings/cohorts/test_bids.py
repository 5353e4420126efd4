import shutil
from unittest import mock

import mne
import pytest

from lgm.errors import InputError
from lgm.recordings import Preprocess, bids_cohort, ds004504_cohort, load_recording


def touch(root, *names):
    for name in names:
        entities = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
        path = root.joinpath(*entities, "eeg", f"{name}_eeg.edf")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return path


def test_the_real_cohort(real_eeg):
    cohort = bids_cohort(real_eeg / "ds004504", "Group")
    assert cohort.table["group"].value_counts().to_dict() == {"A": 36, "C": 29}
    assert cohort.covariates == ("Gender", "Age", "MMSE") and cohort.table["Age"][0] == 57
    with pytest.raises(InputError, match=r"'Diagnosis'\. There are: Gender, Age, Group"):
        bids_cohort(real_eeg / "ds004504", "Diagnosis")


def test_sessions_tasks_runs_and_derivatives(tmp_path):
    touch(
        tmp_path, *(f"sub-0{s}_ses-a_task-{t}_run-{r}" for s in "12" for t in ("rest", "sums") for r in "12")
    )
    touch(tmp_path / "derivatives" / "ica", "sub-01_ses-a_task-rest_desc-clean")
    (tmp_path / "participants.tsv").write_text("participant_id\tGroup\nsub-01\tA\nsub-02\tn/a\nsub-03\tB\n")

    cohort = bids_cohort(tmp_path)
    assert list(cohort.table["condition"]) == ["rest", "rest", "sums", "sums"] * 2
    assert list(cohort.table["group"]) == ["A"] * 4 + [""] * 4
    assert [subject for subject, _, _ in cohort.excluded] == ["sub-03"]
    chosen = bids_cohort(tmp_path, task="rest", subjects=[2], condition="run")
    assert chosen.table[["subject", "condition"]].to_numpy().tolist() == [["sub-02", "1"], ["sub-02", "2"]]
    for cleaned in (bids_cohort(tmp_path, derivatives=True), bids_cohort(tmp_path / "derivatives" / "ica")):
        assert list(cleaned.table["group"]) == ["A"] and cleaned.sources[0].exists()
    with pytest.raises(InputError, match=r"no task 'nap'\. There are: rest, sums"):
        bids_cohort(tmp_path, task="nap")


def test_sidecars_add_to_the_files_own_annotations_and_nothing_is_written(tmp_path, make_raw, noise):
    path = touch(tmp_path, "sub-01_task-rest")
    raw = make_raw(data=noise - noise[4]).set_annotations(mne.Annotations(5, 0, "boundary"))
    raw.export(path, overwrite=True, verbose="error")
    sidecars = {
        "events.tsv": "onset\tduration\ttrial_type\n0\t20\tclosed\n10\t1\tBAD_move\n",
        "channels.tsv": "name\ttype\tstatus\nFp1\tEOG\tgood\nFp2\tEEG\tbad\nF7\tEEG\tgood\n",
    }
    for suffix, text in sidecars.items():
        path.with_name(f"sub-01_task-rest_{suffix}").write_text(text)
    (tmp_path / "task-rest_eeg.json").write_text('{"EEGReference": "placed on Fz"}')
    before = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")}

    recording = load_recording(bids_cohort(tmp_path).sources[0], preprocess=Preprocess(annotation="closed"))
    assert (recording.spans / 128).tolist() == [[0, 5], [5, 10], [11, 20]]
    assert recording.channels == ("F7", "F3", "Fz", "F4", "F8", "T7")
    assert {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")} == before


def test_the_download_is_called_as_openneuro_defines_it_and_only_once(tmp_path, capsys):
    def arrive(*, dataset, tag, target_dir, include):
        rows = "participant_id\tGroup\nsub-001\tA\nsub-002\tF\nsub-003\tC\n"
        (target_dir / "participants.tsv").write_text(rows)
        for folder in filter(lambda name: "sub-" in name, include):
            touch(target_dir / "derivatives", f"{folder[-7:]}_task-eyesclosed")

    with mock.patch("openneuro.download", autospec=True, side_effect=arrive) as download:
        for _ in range(2):
            assert list(ds004504_cohort(tmp_path / "data").table["group"]) == ["A", "C"]
        assert download.call_count == 2 and download.call_args.kwargs["tag"] == "1.0.8"
        assert download.call_args.kwargs["include"] == ["/derivatives/sub-001", "/derivatives/sub-003"]
        assert "2 recordings, about 0.1 GB" in capsys.readouterr().err
        assert len(ds004504_cohort(tmp_path / "data", groups=None)) == 3
        assert download.call_args.kwargs["include"] == ["/derivatives/sub-002"]

        shutil.rmtree(tmp_path / "data")
        download.side_effect = OSError("no network")
        with pytest.raises(InputError, match="no network"):
            ds004504_cohort(tmp_path / "data")
