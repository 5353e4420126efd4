import numpy as np
import pandas as pd
import pytest

from lgm.errors import InputError
from lgm.recordings import Preprocess
from lgm.recordings.formats.reading import read_signals


@pytest.fixture
def table(noise):
    return pd.DataFrame(noise[:4, :1280].T.round(4), columns=["Fp1", "Fp2", "T3", "O1"])


def read(tmp_path, text, sfreq=None):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return read_signals(tmp_path / "a.csv", sfreq, Preprocess())


FORMS = {
    "plain": lambda t: t.to_csv(index=False),
    "row numbers": lambda t: t.to_csv(),
    "row numbers from R": lambda t: t.to_csv(index_label=False),
    "european": lambda t: "\ufeff" + t.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
    "spaces": lambda t: t.to_string(index=False),
    "comments": lambda t: "% Export, 2 of 3\n\n# " + t.to_csv(index=False, sep="\t"),
    "units": lambda t: t.to_csv(index=False).replace("\n", "\nµV,µV,µV,µV\n", 1),
    "trailing comma": lambda t: t.to_csv(index=False, lineterminator=",\n"),
    "other columns": lambda t: t.assign(n=t.index % 256, state=t.index // 500, note="ok").to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_signals(table, tmp_path, form):
    signals = read(tmp_path, FORMS[form](table), 128)
    assert signals.channels == ("Fp1", "Fp2", "T7", "O1") and signals.scalp
    np.testing.assert_allclose(signals.data, table.T)


@pytest.mark.parametrize("header", [False, [0, 1, 2, 3, 4, 5]])
def test_unnamed_columns_are_judged_by_their_content(table, tmp_path, header):
    text = table.assign(n=table.index % 256, state=table.index // 500).to_csv(index=False, header=header)
    signals = read(tmp_path, text, 128)
    assert not signals.scalp
    np.testing.assert_allclose(signals.data, table.T)


@pytest.mark.parametrize("clock", ["exact", "jitter", "packets", "rounded"])
def test_the_rate_and_the_gaps_come_from_the_time_column(table, tmp_path, clock):
    k = np.arange(len(table))
    times = {
        "exact": k / 250,
        "jitter": k / 250 + np.random.default_rng(0).normal(0, 0.003, len(k)),
        "packets": k // 10 / 25,
        "rounded": np.round(k / 250, 2),
    }[clock]
    signals = read(tmp_path, table.assign(Timestamp=1.7e9 + times + 3 * (k >= 600)).to_csv(index=False))
    assert signals.sfreq == 250 and signals.spans.tolist() == [[0, 600], [600, 1280]]


def test_what_is_unclear_is_refused(table, tmp_path):
    with pytest.raises(InputError, match="sfreq"):
        read(tmp_path, table.to_csv(index=False))
    with pytest.raises(InputError, match="not in seconds"):
        read(tmp_path, table.assign(time=4 * table.index).to_csv(index=False))
    with pytest.raises(InputError, match="gives 250 Hz"):
        read(tmp_path, table.assign(time=table.index / 250).to_csv(index=False), 128)
    with pytest.raises(InputError, match="transposed"):
        read(tmp_path, table.T.to_csv(header=False), 128)
    with pytest.raises(InputError, match=r"'1,234\.5', sample 1281 of the column Fp2"):
        read(tmp_path, table.to_csv(index=False) + '1,"1,234.5",2,3\n', 128)


def test_labels_in_single_quotes_are_electrodes(tmp_path, table):
    signals = read(tmp_path, table.add_prefix("'").add_suffix("'").to_csv(index=False), 128)
    assert signals.channels == ("Fp1", "Fp2", "T7", "O1") and signals.scalp


def test_a_long_transposed_table_is_named(tmp_path, noise):
    with pytest.raises(InputError, match="transposed"):
        read(tmp_path, pd.DataFrame(noise.reshape(2, -1)).to_csv(), 128)


@pytest.mark.parametrize("spelling", ["({})", "{}-"])
def test_an_accountants_minus_is_named_and_is_no_header(noise, tmp_path, spelling):
    cells = [[spelling.format(f"{-x:.3f}") if x < 0 else f"{x:.3f}" for x in row] for row in noise.T]
    cells[0] = [spelling.format(k + 0.5) for k in range(8)]
    (path := tmp_path / "a.csv").write_text("\n".join(map(",".join, [list("abcdefgh"), *cells])))
    with pytest.raises(InputError, match=r"sample 1 of the column \w, is no number"):
        read_signals(path, 128, Preprocess())
