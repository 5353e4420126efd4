import importlib
import sys

import pytest

import lgm
from lgm.study.identity import estimator_digest

PLUGIN = """
class Mine:
    def __init__(self, depth=1):
        self.depth = depth

    def fit(self, spectra):
        from plugin_helper import LIMIT
"""


def test_only_new_spectra_or_settings_are_fitted(raw, study_of, first_pair, tmp_path):
    first = study_of([raw(0), raw(1)], cache_dir=tmp_path)
    again = study_of([raw(0), raw(1)], cache_dir=tmp_path, estimator=first_pair(device="cuda"))
    assert first_pair.fitted == [2] and again.n_cached == 2
    assert again.edges_table().equals(first.edges_table())
    study_of([raw(1), raw(2)], cache_dir=tmp_path)
    study_of([raw(0), raw(1)], cache_dir=tmp_path, estimator=first_pair(0.4))
    assert first_pair.fitted == [2, 1, 2]


def test_a_damaged_entry_is_fitted_again(raw, study_of, first_pair, tmp_path):
    study_of([raw(0), raw(1)], cache_dir=tmp_path)
    entry = next(tmp_path.rglob("*.npz"))
    entry.write_bytes(entry.read_bytes()[:500])
    for _ in range(2):
        study_of([raw(0), raw(1)], cache_dir=tmp_path)
    assert first_pair.fitted == [2, 1]


def test_a_cache_that_cannot_be_written_does_not_stop_a_study(raw, study_of, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="not cached"):
        assert study_of([raw(0)], cache_dir=tmp_path / "file").excluded.empty


def test_editing_a_plugin_or_what_it_imports_changes_its_identity(tmp_path, monkeypatch):
    (tmp_path / "plugin_mine.py").write_text(PLUGIN)
    (tmp_path / "plugin_helper.py").write_text("LIMIT = 1")
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("plugin_mine").Mine
    try:
        digests = [estimator_digest(mine()), estimator_digest(mine(2))]
        (tmp_path / "unrelated.py").write_text("x = 1")
        assert estimator_digest(mine()) == digests[0]
        for name, text in {"plugin_helper.py": "LIMIT = 2", "plugin_mine.py": PLUGIN + "TOL = 3"}.items():
            (tmp_path / name).write_text(text)
            digests.append(estimator_digest(mine()))
    finally:
        del sys.modules["plugin_mine"]
    assert None not in digests and len(set(digests)) == 4


def test_the_built_in_estimators_are_told_apart_by_class_and_nested_settings():
    estimators = [
        lgm.LatentGraphicalLasso(),
        lgm.GraphicalLasso(),
        lgm.LatentGraphicalLasso(selection=lgm.FixedPenalties(0.1, 0.3)),
        lgm.LatentGraphicalLasso(selection=lgm.FixedPenalties(0.1, 0.4)),
    ]
    assert len({estimator_digest(estimator) for estimator in estimators} - {None}) == 4
    assert estimator_digest(lgm.LatentGraphicalLasso()) == estimator_digest(estimators[0])
