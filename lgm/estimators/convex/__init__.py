"""The estimators that start from the convex problem, and their rules for choosing a network."""

from lgm.estimators.convex.auto import AutoSelection
from lgm.estimators.convex.ebic import ExtendedBIC
from lgm.estimators.convex.estimators import GraphicalLasso, LatentGraphicalLasso
from lgm.estimators.convex.fixed import FixedPenalties
from lgm.estimators.convex.stability import StabilitySelection

__all__ = [
    "AutoSelection",
    "ExtendedBIC",
    "FixedPenalties",
    "GraphicalLasso",
    "LatentGraphicalLasso",
    "StabilitySelection",
]
