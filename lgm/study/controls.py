"""The fits that a study makes beside its own, so that its findings can be checked without the recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lgm.errors import InputError, listed
from lgm.recordings.preprocess import as_list
from lgm.study.null import fit_null
from lgm.study.study import Study


@dataclass(frozen=True)
class Controls:
    """Which control fits `run_study` makes.

        controls = Controls(null_recordings=24, null_bands=["alpha"])

    Attributes:
        other_reference: fit every band again under the other reference, average or recorded.
        null_recordings: simulated recordings in the dipole null; 0 for none.
        null_bands: the bands that get a null. None for all.
        seed: of the null.
    """

    other_reference: bool = True
    null_recordings: int = 12
    null_bands: Sequence[str] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.null_recordings, int) or self.null_recordings < 0:
            raise InputError(f"null_recordings must be a whole number from 0, not {self.null_recordings!r}.")

    @classmethod
    def none(cls) -> "Controls":
        """For those who want only the networks."""
        return cls(other_reference=False, null_recordings=0)

    def for_bands(self, bands: Sequence[str]) -> "Controls":
        """With the null's bands named, among these."""
        chosen = as_list(self.null_bands) or bands
        if unknown := [name for name in chosen if name not in bands]:
            raise InputError(f"null_bands names {listed(unknown)}. Choose from: {listed(bands)}.")
        return replace(self, null_bands=tuple(chosen) if self.null_recordings else ())


def with_controls(study: Study, controls: Controls) -> Study:
    """A control that these recordings cannot have leaves its reason in `not_fitted`."""
    other, nulls, reasons = None, {}, dict(study.not_fitted)
    try:
        other = _under_other_reference(study) if controls.other_reference else None
    except InputError as error:
        reasons["other_reference"] = str(error)
    try:
        for band in controls.null_bands or ():
            nulls[band] = fit_null(study, band, controls.null_recordings, controls.seed)
    except InputError as error:
        reasons["nulls"] = str(error)
    return replace(study, other_reference=other, nulls=nulls, not_fitted=reasons)


def _under_other_reference(study: Study) -> Study:
    reference = "recorded" if study.reference == "average" else "average"
    try:
        other = study.refit(reference)
    except InputError as error:
        raise InputError(f"The {reference} reference could not be tried. {error}") from None
    band = next(iter(study.bands))
    if other.channels == study.channels and all(
        np.linalg.norm(a.covariance - b.covariance) < 1e-3 * np.linalg.norm(a.covariance)
        for a, b in zip(study.summaries[band], other.summaries[band], strict=True)
    ):
        raise InputError("The recordings came with an average reference, so there is no other to try.")
    return other
