"""Scoring estimators on the same cases, and ranking them."""

from lgm.leaderboard.cases import score_estimator
from lgm.leaderboard.ranking import rank_estimators

__all__ = ["rank_estimators", "score_estimator"]
