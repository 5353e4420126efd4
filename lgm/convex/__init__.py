"""The convex problem, its solvers, the choice of penalties, and the estimators built on them."""

from lgm.convex.auto import AutoSelection
from lgm.convex.ebic import ExtendedBIC
from lgm.convex.estimators import GraphicalLasso, LatentGraphicalLasso
from lgm.convex.fixed import FixedPenalties
from lgm.convex.solver import Solution, solve
from lgm.convex.stability import StabilitySelection

__all__ = [
    "AutoSelection",
    "ExtendedBIC",
    "FixedPenalties",
    "GraphicalLasso",
    "LatentGraphicalLasso",
    "Solution",
    "StabilitySelection",
    "solve",
]
