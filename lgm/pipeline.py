"""The one road from a source to its spectra and networks. `lgm.fit`, studies and recovery all take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from lgm.errors import InputError, InvalidFitError
from lgm.estimators.bootstrap import bootstrapped
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.network.lagged import LagTest
from lgm.progress import now_doing
from lgm.recordings import Preprocess, Recording
from lgm.recordings.loading import clean_signals, prepare
from lgm.recordings.signals import Signals
from lgm.spectra import Multitaper, Spectra, Spectrum, compute_spectra, split_spectra
from lgm.spectra.compute import checked_bands
from lgm.spectra.copula import Copula, GaussianCopula
from lgm.trust import Trust


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """The steps, and their settings.

    Attributes:
        bands: by name, the limits in Hz.
        trust: for the lagged test of an estimator that states none of its own.
        resamples: bootstrap refits of each network.
        passband: the range that the filter must hold. By default that of the bands; it stays as it is
            when `replace` narrows them, so that a check of one band sees the same signals.
    """

    bands: Mapping[str, tuple[float, float]]
    estimator: Estimator
    preprocess: Preprocess = field(default_factory=Preprocess)
    copula: Copula = field(default_factory=GaussianCopula)
    spectrum: Spectrum = field(default_factory=Multitaper)
    trust: Trust | None = None
    resamples: int = 0
    passband: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        bands = checked_bands(self.bands)
        object.__setattr__(self, "bands", bands)
        limits = [limit for band in bands.values() for limit in band]
        object.__setattr__(self, "passband", self.passband or (min(limits), max(limits)))
        for name, method in (("estimator", "fit"), ("copula", "scores"), ("spectrum", "tapers")):
            if isinstance(step := getattr(self, name), type) or not callable(getattr(step, method, None)):
                raise InputError(f"{name} must be an object with a {method} method, not {step!r}.")
        if self.trust and getattr(self.estimator, "trust", None) not in (None, self.trust):
            raise InputError("The estimator has a trust of its own. Give this one to the estimator.")
        if not isinstance(self.resamples, Integral) or self.resamples < 0 or self.resamples == 1:
            raise InputError(f"resamples must be 0, or a whole number from 2, not {self.resamples!r}.")

    def signals(self, source: Any, sfreq: float | None = None, names: Sequence[str] | None = None) -> Signals:
        """Read and clean."""
        now_doing("reading")
        return clean_signals(source, sfreq, self.preprocess, names, self.passband[1])

    def recording(self, signals: Signals) -> Recording:
        """Filter, reference and resample. This uses up `signals.data`."""
        now_doing("filtering")
        return prepare(signals, self.preprocess, self.passband[0], self.passband[1])

    def spectra(self, recording: Recording, seconds: float | None = None) -> dict[str, Spectra]:
        now_doing("spectra")
        return compute_spectra(
            recording, self.bands, copula=self.copula, spectrum=self.spectrum, seconds=seconds
        )

    def split_spectra(
        self, recording: Recording, seconds: float | None
    ) -> dict[str, tuple[Spectra, Spectra]]:
        return split_spectra(
            recording, self.bands, copula=self.copula, spectrum=self.spectrum, seconds=seconds
        )

    def fits(self, spectra: Sequence[Spectra]) -> list[Network]:
        """What the estimator returns."""
        now_doing(type(self.estimator).__name__)
        networks = list(self.estimator.fit(spectra)) if spectra else []
        if len(networks) != len(spectra) or not all(isinstance(network, Network) for network in networks):
            raise InvalidFitError("An estimator's fit must return one Network for each Spectra.")
        return networks

    def completed(self, network: Network, spectra: Spectra) -> Network:
        """With its lagged edges and its resamples. It then no longer holds on to the spectra."""
        now_doing("lagged edges")
        trust = self.trust if self.trust and network.trust == Trust() else network.trust
        lags = network.lag_test
        if isinstance(lags, LagTest):
            lags = replace(lags, spectra=spectra, error_rate=trust.error_rate)()
        network = with_record(replace(network, trust=trust, lag_test=lags), spectra)
        return bootstrapped(network, spectra, self.estimator, self.resamples) if self.resamples else network


def with_record(network: Network, spectra: Spectra) -> Network:
    """`network` with the record of `spectra`. Equal spectra, as in a cache, can come by other roads."""
    dropped = {"dropped": dict(spectra.record.dropped)} if spectra.record else {}
    return replace(network, record=spectra.record, diagnostics=network.diagnostics | dropped)


def given(**steps: Any) -> dict[str, Any]:
    """The arguments that are not None, so that the others take the pipeline's defaults."""
    return {name: step for name, step in steps.items() if step is not None}
