"""The building blocks of a Pyro model. `lgm.PyroEstimator` fits one."""

from lgm.estimators.bayes.horseshoe import horseshoe
from lgm.estimators.bayes.parts import Data, network_from_draws, positive_definite, whittle

__all__ = ["Data", "horseshoe", "network_from_draws", "positive_definite", "whittle"]
