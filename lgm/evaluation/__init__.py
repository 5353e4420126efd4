"""What a study shows: group tests, classifiers, and whether each finding holds."""

from lgm.evaluation.checks.null import dipole_null
from lgm.evaluation.decoding.features import Observation, observations
from lgm.evaluation.decoding.transformer import Features
from lgm.evaluation.design import FEATURE_SETS, Design
from lgm.evaluation.evaluate import evaluate
from lgm.evaluation.results import Evaluation
from lgm.evaluation.terms import check_design

__all__ = [
    "FEATURE_SETS",
    "Design",
    "Evaluation",
    "Features",
    "Observation",
    "check_design",
    "dipole_null",
    "evaluate",
    "observations",
]
