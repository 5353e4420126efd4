import gc
import pickle
import tempfile

import pandas as pd
import pytest

from lgm.evaluation import Design, evaluate
from lgm.study import Study, shelf


@pytest.fixture
def both(raw, study_of, monkeypatch, tmp_path):
    """A study in memory, and the same with all but its first result on disk."""
    sources, groups = [raw(seed) for seed in range(8)], {"group": list("aaaabbbb")}
    usual = study_of(sources, groups)
    monkeypatch.setattr(shelf, "ROOM_BYTES", 1e4)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return [usual, study_of(sources, groups, n_jobs=2)]


def test_a_study_on_the_shelf_gives_the_same_tables_and_tests(both, tmp_path):
    usual, shelved = both
    assert len(list(tmp_path.glob("lgm-*/*"))) > 10
    shelved.save(tmp_path)
    design = Design(n_permutations=99, null_recordings=0)
    for study in (shelved, Study.load(tmp_path)):
        assert not isinstance(study.networks["broad"], list)
        pd.testing.assert_frame_equal(study.take([7, 2]).edges_table(), usual.take([7, 2]).edges_table())
        assert evaluate(study, design).metrics() == pytest.approx(evaluate(usual, design).metrics())


def test_the_folder_goes_with_the_study_and_a_pickle_outlives_it(both, tmp_path):
    copy = pickle.dumps(both.pop().networks)
    gc.collect()
    assert not list(tmp_path.glob("lgm-*"))
    assert [net.n_edges for net in pickle.loads(copy)["broad"]] == [1] * 8
