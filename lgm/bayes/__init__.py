"""Bayesian estimators in Pyro."""

from lgm.bayes.estimators import BayesianFactors, BayesianLatentGraph

__all__ = ["BayesianFactors", "BayesianLatentGraph"]
