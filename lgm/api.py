"""The whole road for one recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lgm.estimators.convex import LatentGraphicalLasso
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.pipeline import Pipeline, given
from lgm.progress import progress_line
from lgm.recordings import Preprocess
from lgm.spectra import Spectrum
from lgm.spectra.copula import Copula
from lgm.threads import single_threaded
from lgm.trust import Trust


@single_threaded()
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
    trust: Trust | None = None,
    progress: bool = True,
) -> Network:
    """The network of one recording between `fmin` and `fmax` Hz.

        net = lgm.fit("rest.edf", fmin=8, fmax=13)

    Dauwels et al., Inferring brain networks through graphical models with hidden variables.

    Args:
        source: MNE Raw or Epochs, a path, or an array (channels, samples) in any unit. It is not changed.
        sfreq: the rate of an array, or of a text file without a time column.
        estimator: by default `LatentGraphicalLasso()`.
        reference: "average" or "recorded". By default scalp EEG from a file or MNE gets the average.
        channel_names: names for an array's rows.
        preprocess: filters, channel choice and artefact limits.
        copula, spectrum: by default `GaussianCopula()` and `Multitaper()`.
        resamples: bootstrap refits for `edge_frequency` and `hidden_interval`.
        trust: for the default estimator, and for the lagged test of one that states none of its own.
        progress: show a line on stderr once the fit has taken three seconds.
    """
    pipeline = one_band(fmin, fmax, estimator, reference, preprocess, copula, spectrum, trust, resamples)
    with progress_line(progress):
        recording = pipeline.recording(pipeline.signals(source, sfreq, channel_names))
        [spectra] = pipeline.spectra(recording).values()
        return pipeline.completed(pipeline.fits([spectra])[0], spectra)


def one_band(
    fmin: float,
    fmax: float,
    estimator: Estimator | None = None,
    reference: str | None = None,
    preprocess: Preprocess | None = None,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    trust: Trust | None = None,
    resamples: int = 0,
) -> Pipeline:
    """The pipeline that these arguments of `fit` describe."""
    return Pipeline(
        bands={"fmin-fmax": (fmin, fmax)},
        estimator=estimator or LatentGraphicalLasso(**given(trust=trust)),
        preprocess=replace(preprocess or Preprocess(), **given(reference=reference)),
        resamples=resamples,
        **given(copula=copula, spectrum=spectrum, trust=trust),
    )
