"""What a study shows: group tests, classifiers, and whether each finding holds."""

from lgm.evaluation.covariates import check_design
from lgm.evaluation.design import FEATURE_SETS, MEASURES, Design
from lgm.evaluation.evaluate import evaluate
from lgm.evaluation.features import Observation, observations
from lgm.evaluation.null import dipole_null
from lgm.evaluation.results import Evaluation
from lgm.evaluation.transformer import Features

__all__ = [
    "FEATURE_SETS",
    "MEASURES",
    "Design",
    "Evaluation",
    "Features",
    "Observation",
    "check_design",
    "dipole_null",
    "evaluate",
    "observations",
]
