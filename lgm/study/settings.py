"""Everything that a study does to each of its recordings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lgm.errors import InputError
from lgm.estimators.protocol import Estimator
from lgm.recordings.preprocess import Preprocess, as_list, check_lowest, check_positive
from lgm.spectra import Spectrum
from lgm.spectra.copula import Copula


@dataclass(frozen=True)
class Settings:
    """The arguments of `run_study`, with `fmin` and `fmax`: the range that the band-pass must hold."""

    bands: Mapping[str, tuple[float, float]]
    fmin: float
    fmax: float
    preprocess: Preprocess
    copula: Copula
    spectrum: Spectrum
    estimator: Estimator
    seconds: float | None
    held_out: bool
    resamples: int
    cache_dir: Path | None
    n_jobs: int | None
    progress: bool

    def __post_init__(self) -> None:
        if self.seconds is not None:
            check_positive("seconds", self.seconds)
        if not isinstance(self.resamples, int) or self.resamples < 0 or self.resamples == 1:
            raise InputError(f"resamples must be 0, or a whole number from 2, not {self.resamples!r}.")
        if not callable(getattr(self.estimator, "fit", None)):
            raise InputError(f"The estimator, a {type(self.estimator).__name__}, has no fit method.")


def checked_bands(bands: Mapping) -> dict[str, tuple[float, float]]:
    if not bands:
        raise InputError("No frequency band was given.")
    checked = {}
    for name, limits in bands.items():
        try:
            fmin, fmax = map(float, as_list(limits))
        except (TypeError, ValueError):
            raise InputError(f"The band {name} must be two frequencies, not {limits!r}.") from None
        if not 0 <= fmin < fmax:
            raise InputError(f"The band {name}, {fmin:g}-{fmax:g} Hz, must have 0 <= fmin < fmax.")
        check_lowest(f"The lower limit of the band {name}", fmin)
        checked[str(name)] = (fmin, fmax)
    return checked
