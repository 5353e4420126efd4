"""Recordings and cohorts whose network is known."""

from lgm.simulate.cohort import simulated_cohort
from lgm.simulate.cortex import from_cortex
from lgm.simulate.dipoles import from_dipoles, from_head
from lgm.simulate.simulation import Simulation
from lgm.simulate.spectrum import from_spectrum
from lgm.simulate.var import from_var

__all__ = [
    "Simulation",
    "from_cortex",
    "from_dipoles",
    "from_head",
    "from_spectrum",
    "from_var",
    "simulated_cohort",
]
