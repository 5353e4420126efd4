"""The convex problem and its certified solution. It works on tensors, and knows no EEG."""

from lgm.solver.driver import Solution, solve

__all__ = ["Solution", "solve"]
