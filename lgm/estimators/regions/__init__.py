"""Networks between regions of the cortex, fitted through a lead field. docs/regions.md has the model."""

from lgm.estimators.regions.beamformer import Beamformer
from lgm.estimators.regions.graph import RegionGraph

__all__ = ["Beamformer", "RegionGraph"]
