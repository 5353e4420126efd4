"""A saved study is the same study."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from lgm.errors import InputError
from lgm.evaluation import Design, dipole_null, evaluate
from lgm.evaluation.overview import band_overviews
from lgm.report.figures.study_figures import study_figures
from lgm.report.pages.study_text import study_page
from lgm.report.study_report import StudyReport
from lgm.study import Controls, Study

COLUMNS = {
    "group": ["=a", "Größe"] * 3,
    "age": [61.25, np.nan, 1 / 3, 70, 55, 66],
    "site": ["007", None, "NA", "x", "x", "1e3"],
    "smoker": [True, False] * 3,
}
DESIGN = Design(null_recordings=2, n_permutations=99, features=["network", "band_power", "tangent"])


@pytest.fixture
def study(raw, study_of):
    recordings = [raw(seed).set_montage("easycap-M1") for seed in range(6)]
    return study_of(recordings, COLUMNS, controls=Controls(null_recordings=2), held_out=True)


def page(study):
    evaluation = evaluate(study, DESIGN)
    report = StudyReport(study, band_overviews(study), "broad", evaluation.null, evaluation)
    return study_page(report, study_figures(report)), evaluation.metrics()


def test_a_loaded_study_gives_the_same_tables_and_report_and_fits_nothing(study, first_pair, tmp_path):
    study.save(tmp_path)
    first_pair.fitted.clear()
    loaded = Study.load(tmp_path)
    for table in ("subjects_table", "edges_table", "quality_table"):
        pd.testing.assert_frame_equal(getattr(loaded, table)(), getattr(study, table)(), check_exact=True)
    assert page(loaded) == page(study)
    assert loaded.other_reference.reference == "recorded" and len(loaded.nulls["broad"].networks) == 2
    assert dipole_null(loaded, ["broad"], 2)["broad"].sentence
    assert first_pair.fitted == []
    with pytest.raises(InputError, match="no recordings"):
        loaded.refit("recorded")


def test_a_control_that_the_study_lacks_is_named(study, raw, study_of):
    assert "has 2 recordings, not 12" in " ".join(evaluate(study, Design(features=())).notes)
    assert len(dipole_null(study, ["broad"], 3)["broad"].matched) == 3
    bare = study_of([raw(seed) for seed in range(6)], COLUMNS)
    assert "fitted without one" in " ".join(evaluate(bare, DESIGN).notes)
    with pytest.raises(InputError, match="null_bands names alpha"):
        study_of([raw(0)], controls=Controls(null_bands="alpha"))


def test_what_is_no_study_is_refused(study, tmp_path):
    with pytest.raises(InputError, match="no saved study"):
        Study.load(tmp_path)
    study.save(tmp_path)
    path = tmp_path / "study.zip"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        Study.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("study.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade lgm"):
        Study.load(path)
