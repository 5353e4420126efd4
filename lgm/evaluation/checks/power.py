"""Relative power in the usual bands, whatever bands the networks were fitted in."""

from collections.abc import Mapping, Sequence

import numpy as np

from lgm.spectra.summaries import TOTAL_POWER_BAND, USUAL_BANDS, BandSummary
from lgm.study import Study


def usual_bands(study: Study) -> dict[str, tuple[float, float]]:
    """The usual bands, cut to what every recording holds. One of which nothing is left is absent."""
    spectra = [summary.spectrum for summary in next(iter(study.summaries.values()))]
    lowest = max(spectrum.freqs.min(initial=np.inf) for spectrum in spectra)
    highest = min(spectrum.freqs.max(initial=0) for spectrum in spectra)
    cut = {name: (max(low, lowest), min(high, highest)) for name, (low, high) in USUAL_BANDS.items()}
    return {name: (float(low), float(high)) for name, (low, high) in cut.items() if low < high}


def usual_shares(study: Study) -> dict[str, np.ndarray]:
    """(recordings, p) by usual band: its share of their power together."""
    summaries, bands = next(iter(study.summaries.values())), usual_bands(study)
    power = {name: np.array([s.spectrum.power(band) for s in summaries]) for name, band in bands.items()}
    return {name: own / sum(power.values()) for name, own in power.items()}


def baseline_shares(study: Study) -> dict[str, np.ndarray]:
    """The usual bands, and any fitted band that reaches beyond them, since the network sees that too."""
    lowest, highest = TOTAL_POWER_BAND
    beyond = {
        name: (low, high) for name, (low, high) in study.bands.items() if low < lowest or high > highest
    }
    return usual_shares(study) | {
        _named(name, band): _shares(study.summaries[name]) for name, band in beyond.items()
    }


def shares_near(study: Study, band: str) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """(recordings,) mean shares: of `band` and the usual bands that overlap it; of other bands inside it.

    A wide band's share of the power hardly moves when a rhythm within it does.
    """
    (low, high), usual, shares = study.bands[band], usual_bands(study), usual_shares(study)
    near = {band: _shares(study.summaries[band])} | {
        _named(name, (start, stop)): shares[name]
        for name, (start, stop) in usual.items()
        if start < high and low < stop and (start, stop) != (low, high)
    }
    inside = {
        name: _shares(study.summaries[name])
        for name, (start, stop) in study.bands.items()
        if low <= start and stop <= high and name != band and (start, stop) not in usual.values()
    }
    return _means(near), _means(inside)


def _shares(summaries: Sequence[BandSummary]) -> np.ndarray:
    return np.array([summary.relative_power for summary in summaries])


def _means(shares: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    # Rounded, since a band of everything has a share of 1.
    return {f"relative {name} power": own.mean(axis=1).round(9) for name, own in shares.items()}


def _named(name: str, band: tuple[float, float]) -> str:
    return f"{name} ({band[0]:g}-{band[1]:g} Hz)"
