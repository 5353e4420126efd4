"""Brain networks from EEG, with the sources that no electrode sees."""
# ruff: noqa: F401

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lgm.api import fit
    from lgm.bayes import BayesianFactors, BayesianLatentGraph
    from lgm.convex import (
        AutoSelection,
        ExtendedBIC,
        FixedPenalties,
        GraphicalLasso,
        LatentGraphicalLasso,
        StabilitySelection,
        solve,
    )
    from lgm.copula import GaussianCopula, NoCopula
    from lgm.errors import ConvergenceWarning, InputError
    from lgm.estimator import Estimator
    from lgm.network import Network
    from lgm.recordings import Preprocess, Recording, load_recording
    from lgm.spectra import Multitaper, Spectra, TimeDomain, Welch, compute_spectra, split_spectra
    from lgm.trust import Trust
    from lgm.whittle import standardize

# Names load on first use, so that `import lgm` pays for neither PyTorch, MNE nor Pyro.
_EXPORTS = {
    "api": ("fit",),
    "bayes": ("BayesianFactors", "BayesianLatentGraph"),
    "convex": (
        "AutoSelection",
        "ExtendedBIC",
        "FixedPenalties",
        "GraphicalLasso",
        "LatentGraphicalLasso",
        "StabilitySelection",
        "solve",
    ),
    "copula": ("GaussianCopula", "NoCopula"),
    "errors": ("ConvergenceWarning", "InputError"),
    "estimator": ("Estimator",),
    "network": ("Network",),
    "recordings": ("Preprocess", "Recording", "load_recording"),
    "spectra": ("Multitaper", "Spectra", "TimeDomain", "Welch", "compute_spectra", "split_spectra"),
    "trust": ("Trust",),
    "whittle": ("standardize",),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lgm' has no attribute {name!r}")
    return getattr(import_module(f"lgm.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
