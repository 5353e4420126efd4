"""Bayesian estimators in Pyro."""

from lgm.estimators.bayes.estimators import BayesianFactors, BayesianLatentGraph

__all__ = ["BayesianFactors", "BayesianLatentGraph"]
