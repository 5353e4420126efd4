import pandas as pd
from lgm.experiments.privacy import public_config, public_subjects, run_name


def test_the_config_keeps_the_method_and_hides_people_and_places():
    config = {
        "data": {"_target_": "lgm.recordings.bids_cohort", "root": "ward", "subjects": [17], "group": "HIV"},
        "design": {"covariates": ["income"], "level": 0.05},
        "estimator": {"_target_": "mine.Estimator", "weights": "/home/me/w.pt", "steps": 3, "method": "svi"},
        "bands": {"alpha": [8, 13]},
        "cache_dir": "/home/me",
        "added_by_the_user": "ward 7",
    }
    assert public_config(config, simulated=False) == {
        "data": {
            "_target_": "lgm.recordings.bids_cohort",
            "root": "hidden",
            "subjects": ["hidden"],
            "group": "hidden",
        },
        "design": {"covariates": ["hidden"], "level": 0.05},
        "estimator": {"_target_": "mine.Estimator", "weights": "hidden", "steps": 3, "method": "svi"},
        "bands": {"alpha": [8, 13]},
        "added_by_the_user": "hidden",
    }


def test_a_run_is_named_by_its_public_overrides():
    overrides = ["data=bids", "data.root=ward", "data.subjects=17", "copula=none", "seconds=20", "n_jobs=2"]
    assert run_name(overrides) == "data=bids copula=none seconds=20"
    assert run_name(overrides, private=False) == " ".join(overrides[:-1])


def test_the_order_of_the_logged_subjects_tells_nothing():
    subjects = pd.DataFrame(
        {"subject": list("abc"), "group": "g", "band": "x", "n_edges": [5, 1, 3], "age": 70}
    )
    assert list(public_subjects(subjects)) == ["band", "group", "n_edges"]
    pd.testing.assert_frame_equal(public_subjects(subjects), public_subjects(subjects[::-1]))
