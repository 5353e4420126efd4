import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgm.files import atomic_path, safe_name, write_csv, write_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", " @SUM(A1)", "-2+3", "007"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"+name": names, "kind": pd.Categorical(names), "x": -1.5}))
    with (tmp_path / "t.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["'+name", "kind", "x"]
    assert rows == [[name, name, "-1.5"] for name in ["'=1+1", "' @SUM(A1)", "'-2+3", "007"]]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.text("./\\ _-aZé\0\n", max_size=6) | st.sampled_from(["..", "CON", "x" * 300]), unique=True)
)
def test_safe_names_are_distinct_single_parts(texts):
    names = [safe_name(text) for text in texts]
    assert len(set(names)) == len(texts)
    for name in names:
        assert name.isascii() and name.replace("-", "").replace("_", "").isalnum()
        assert len(name) < 100 and name != "CON"
