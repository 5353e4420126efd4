import numpy as np
import pandas as pd
import pytest

from lgm.errors import InputError
from lgm.recordings import Cohort, file_cohort, table_cohort

PLAIN = "path,subject,group,age\nr/a.edf,007,AD,61.5\nr/b.edf,7,HC,n/a\nr/c.edf,NA,AD,70\n"
MESSY = (
    "\ufeffStudy list\r\n\r\n Path ;SUBJECT; Group;age;\r\n"
    "r\\a.edf; 007 ;AD;61,5;\r\n;;;;\r\nr/b.edf;7;HC ;;\r\nr/c.edf;NA;ad;70;\r\n"
)


@pytest.mark.parametrize("name", ["plain.csv", "messy.csv", "tabs.tsv", "book.xlsx"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    if name.endswith("xlsx"):
        rows = pd.DataFrame([line.split(",") for line in PLAIN.splitlines()])
        rows.to_excel(tmp_path / name, header=False, index=False, startrow=2, startcol=1)
    else:
        text = {"plain.csv": PLAIN, "messy.csv": MESSY, "tabs.tsv": PLAIN.replace(",", "\t")}[name]
        (tmp_path / name).write_bytes(text.encode())
    cohort = table_cohort(tmp_path / name)
    assert cohort.sources == [tmp_path / "r" / f"{stem}.edf" for stem in "abc"]
    assert list(cohort.table["subject"]) == ["007", "7", "NA"]
    assert list(cohort.table["group"]) == ["AD", "HC", "AD"]
    assert cohort.covariates == ("age",)
    np.testing.assert_array_equal(cohort.table["age"], [61.5, np.nan, 70])


def listed(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return table_cohort(tmp_path / "t.csv")


def test_one_person_in_two_spellings_is_one_person(tmp_path):
    table = listed(tmp_path, "path,subject\na.edf,S01\nb.edf,s01\n").table
    assert list(table["subject"]) == ["S01", "S01"] and table["recording"].is_unique


def test_incomplete_rows_and_doubtful_numbers_are_reported(tmp_path):
    cohort = listed(tmp_path, 'path,subject,dose\na.edf,1,"1,200"\n,2,3\nc.edf,,4\nd.edf,4,900\n')
    assert [recording for _, recording, _ in cohort.excluded] == ["2", "c.edf"]
    assert list(cohort.table["dose"]) == ["1,200", "900"] and "'1,200'" in cohort.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,subject\na,b\n", "no column named path"),
        ("path,group\na,b\n", "no column named subject"),
        ("path,subject,Subject\na,b,c\n", "two columns"),
        ("path,subject,age\na,b,61,5\n", "more cells"),
        ("path,subject\n", "no recordings"),
        ("", "no column named path"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        listed(tmp_path, text)


def test_a_pattern_keeps_equal_numbers_in_two_groups_apart(tmp_path):
    for name in ["H S1 EC.edf", "H S1 EO.edf", "MDD S1  EC.EDF", "stray.edf", "notes.txt", "._H S2 EC.edf"]:
        (tmp_path / name).touch()
    cohort = table_cohort(tmp_path, pattern="{group} {subject} {condition}.edf")
    rows = cohort.table[["subject", "group", "condition"]].to_numpy().tolist()
    assert rows == [["H S1", "H", "EC"], ["H S1", "H", "EO"], ["MDD S1", "MDD", "EC"]]
    assert [recording for _, recording, _ in cohort.excluded] == ["stray.edf"]


def test_a_folder_lists_each_recording_once(tmp_path):
    for name in ["a.vhdr", "a.eeg", "a.vmrk", "b.set", "b.fdt", "c.EEG", "README.md"]:
        (tmp_path / name).touch()
    assert [path.name for path in file_cohort(tmp_path).sources] == ["a.vhdr", "b.set", "c.EEG"]
    assert list(file_cohort(tmp_path / "*.set").table["subject"]) == ["b"]


def test_selecting_names_a_misspelt_group():
    cohort = Cohort(pd.DataFrame({"subject": [1, 2, 3], "group": ["A", "F", "C"]}), ["x", "y", "z"])
    assert cohort.select("group", ["a", "C"]).sources == ["x", "z"]
    with pytest.raises(InputError, match=r"no group 'D'\. There are: A, C, F"):
        cohort.select("group", ["A", "D"])
