"""Bayesian estimators in Pyro."""

from lgm.estimators.bayes.estimators import BayesianFactors, BayesianLatentGraph
from lgm.estimators.bayes.stock import PyroEstimator

__all__ = ["BayesianFactors", "BayesianLatentGraph", "PyroEstimator"]
