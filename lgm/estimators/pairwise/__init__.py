"""The usual pairwise measures, as baselines beside the models."""

from lgm.estimators.pairwise.estimators import WPLI, Coherence, ImaginaryCoherence, PartialCoherence

__all__ = ["WPLI", "Coherence", "ImaginaryCoherence", "PartialCoherence"]
