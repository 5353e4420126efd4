"""The whole road for one recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lgm.errors import InputError
from lgm.estimators.bootstrap import with_uncertainty
from lgm.estimators.convex import LatentGraphicalLasso
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.recordings import Preprocess, load_recording
from lgm.spectra import Spectrum, compute_spectra
from lgm.spectra.copula import Copula
from lgm.spectra.preparation import as_diagnostics


def fit(
    source: Any,
    *,
    fmin: float = 4.0,
    fmax: float = 30.0,
    sfreq: float | None = None,
    estimator: Estimator | None = None,
    reference: str | None = None,
    channel_names: Sequence[str] | None = None,
    preprocess: Preprocess | None = None,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    resamples: int = 0,
) -> Network:
    """The network of one recording between `fmin` and `fmax` Hz.

    Args:
        source: MNE Raw or Epochs, a path, or an array (channels, samples) in any unit. It is not changed.
        sfreq: the rate of an array, or of a text file without a time column.
        estimator: by default `LatentGraphicalLasso()`.
        reference: "average" or "recorded". By default scalp EEG from a file or MNE gets the average.
        channel_names: names for an array's rows.
        preprocess: filters, channel choice and artefact limits.
        copula, spectrum: by default `GaussianCopula()` and `Multitaper()`.
        resamples: bootstrap refits for `edge_frequency` and `hidden_interval`.
    """
    if not 0 <= fmin < fmax:
        raise InputError(f"The band needs 0 <= fmin < fmax, not {fmin} and {fmax}.")
    preprocess, estimator = preprocess or Preprocess(), estimator or LatentGraphicalLasso()
    for name, value, method in (
        ("estimator", estimator, "fit"),
        ("copula", copula, "scores"),
        ("spectrum", spectrum, "tapers"),
    ):
        if value is not None and (isinstance(value, type) or not hasattr(value, method)):
            raise InputError(f"{name} must be an object with a {method} method, not {value!r}.")
    if reference is not None:
        preprocess = replace(preprocess, reference=reference)
    recording = load_recording(
        source, sfreq=sfreq, preprocess=preprocess, channel_names=channel_names, fmin=fmin, fmax=fmax
    )
    spectra = compute_spectra(recording, {"band": (fmin, fmax)}, copula=copula, spectrum=spectrum)["band"]
    [network] = estimator.fit([spectra])
    record = {
        "dropped": dict(recording.dropped),
        "notes": list(recording.notes),
        **as_diagnostics(spectra.preparation),
    }
    network = replace(network, diagnostics=network.diagnostics | record)
    return with_uncertainty(network, spectra, estimator, resamples) if resamples else network
