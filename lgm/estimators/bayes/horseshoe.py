"""A group horseshoe prior on the edges."""

import pyro
import torch
from pyro.distributions import HalfCauchy, Normal

from lgm.estimators.bayes.parts import Data, positive_definite, whittle

# The overall scale that suits a few edges a channel: a tenth of the pairs times a coupling of 0.1.
OVERALL_SCALE = 0.01


def horseshoe(data: Data) -> None:
    """Each pair has one scale for all blocks. Most scales are tiny, and a few escape through a heavy tail.

        net = lgm.fit(raw, estimator=lgm.PyroEstimator(lgm.bayes.horseshoe))

    Carvalho, Polson and Scott, Biometrika 97:465, 2010.
    """
    F, E = data.n_blocks, data.n_pairs
    overall = pyro.sample("overall", HalfCauchy(torch.tensor(OVERALL_SCALE)))
    own = pyro.sample("own", HalfCauchy(torch.ones(E)).to_event(1))
    units = pyro.sample("units", Normal(torch.zeros(F, E, data.parts), 1.0).to_event(3))
    log_diagonal = pyro.sample("log_diagonal", Normal(torch.zeros(F, data.n_channels), 2.0).to_event(2))
    whittle(data, positive_definite(data, overall * own[:, None] * units, log_diagonal))
