import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgm.errors import InputError
from lgm.recordings import Preprocess
from lgm.recordings.electrodes import standard_positions
from lgm.recordings.formats.channels import choose_channels

SITES = ["Fp1", "Fpz", "AF7", "F3", "FC5", "FCz", "T7", "T8", "C4", "TP9", "P7", "P8", "POz", "O1", "Iz"]
OLD = {"T7": "T3", "T8": "T4", "P7": "T5", "P8": "T6"}
OTHERS = [
    "ECG ECG",
    "EKG1",
    "EOG L",
    "VEOG",
    "EEG A2-A1",
    "M1",
    "Trigger",
    "STI 014",
    "Time",
    "POL X1",
    "acc1",
]


@st.composite
def spelt(draw):
    sites = draw(st.lists(st.sampled_from(SITES), unique=True, max_size=8))
    labels = {}
    for site in ["Fz", "Pz", *sites]:
        name = draw(st.sampled_from([site, OLD.get(site, site)]))
        prefix = draw(st.sampled_from(["", "EEG ", "EEG.", "eeg_", " "]))
        suffix = draw(
            st.sampled_from(["", "-REF", "-Ref-0", ".", "..", "-LE", "-A1", ":M2", "-A1A2", " (uV)"])
        )
        labels[draw(st.sampled_from([str, str.upper, str.lower]))(prefix + name + suffix)] = site
    labels |= dict.fromkeys(draw(st.lists(st.sampled_from(OTHERS))))
    return draw(st.permutations(list(labels.items())))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(spelt())
def test_every_spelling_gives_the_electrode_and_nothing_else_is_kept(pairs):
    choice = choose_channels([label for label, _ in pairs], Preprocess())
    assert choice.rows == {site: row for row, (_, site) in enumerate(pairs) if site}
    assert choice.positions.keys() == choice.rows.keys()


def test_positions_are_in_the_head_frame():
    places = standard_positions()
    assert places["T7"][0] < -0.06 and places["Fpz"][1] > 0.08 and places["Cz"][2] > 0.1


def test_a_numbered_cap_is_not_taken_for_ten_twenty_names():
    labels = [f"{bank}{k}" for bank in "ABCD" for k in range(1, 33)]
    choice = choose_channels([*labels, "EXG1", "Status"], Preprocess())
    assert list(choice.rows) == labels and not choice.positions


def test_counted_columns_and_brain_regions_are_all_kept():
    columns = [f"c{k}" for k in range(1, 9)]
    assert list(choose_channels(columns, Preprocess()).rows) == columns
    regions = ["ACC", "M1", "A1", "Label 3"]
    assert list(choose_channels([*regions, "ECG"], Preprocess(), untyped=False).rows) == regions


def test_a_bipolar_montage_keeps_its_pairs_but_a_shared_reference_is_none():
    bipolar = choose_channels(["FP1-F7", "F7-T3", "T3-T5", "ECG"], Preprocess())
    assert list(bipolar.rows) == ["Fp1-F7", "F7-T7", "T7-P7"] and bipolar.bipolar
    shared = choose_channels(["Fp1-Cz", "F7-Cz", "T3-Cz"], Preprocess())
    assert list(shared.rows) == ["Fp1", "F7", "T7"] and not shared.bipolar


def test_the_user_names_and_renames_channels():
    labels = ["EEG T3-REF", "Fz", "P", "A1", "Cz"]
    choice = choose_channels(labels, Preprocess(channels=["a1", "T7", "t5"], rename={"P": "P7"}))
    assert choice.rows == {"A1": 3, "T7": 0, "P7": 2}
    with pytest.raises(InputError, match="No channel is named Oz"):
        choose_channels(labels, Preprocess(channels=["Fz", "Oz"]))
