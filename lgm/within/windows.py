"""A network over time, from sliding windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lgm.api import one_band
from lgm.errors import InputError, listed
from lgm.network import Network
from lgm.network.measures import measure_table
from lgm.network.models import PrecisionModel
from lgm.network.wording import MODERATE_COHERENCE
from lgm.pipeline import Pipeline
from lgm.progress import progress_line
from lgm.recordings.events import Around, epoch_limits
from lgm.recordings.preprocess import check_positive
from lgm.recordings.signals import Signals
from lgm.spectra import Spectra
from lgm.spectra.compute import MIN_SEGMENTS, count_blocks
from lgm.threads import single_threaded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_WINDOWS = 10_000
# A window with less clean data would show fewer edges than its neighbours for that reason alone.
LEAST_CLEAN = 0.75


@dataclass(frozen=True, eq=False, repr=False)
class NetworkSeries:
    """The networks of sliding windows.

        table = lgm.over_time(raw, window=30).to_dataframe()

    Attributes:
        times: (T,) the middle of each window, in seconds of the recording or from the epochs' event.
        networks: one for each.
        window, step: in seconds.
        skipped: the middles of the windows with too little clean data.
    """

    times: np.ndarray
    networks: list[Network]
    window: float
    step: float
    skipped: np.ndarray

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.networks[0].nodes

    @property
    def strength(self) -> np.ndarray:
        """(T, n, n)."""
        return np.array([net.strength for net in self.networks])

    @property
    def caveats(self) -> list[str]:
        said, weakest = [], float(np.median([_weakest_above_noise(net) for net in self.networks]))
        if weakest > MODERATE_COHERENCE:
            said.append(
                f"Windows of {self.window:g} s are too short for moderate edges: a partial coherence below "
                f"{weakest:.2f} could be missed, so edges come and go by chance."
            )
        if not all(net.lags_tested or _is_real(net) for net in self.networks):
            said.append(f"Windows of {self.window:g} s are too short to test lags.")
        if len(self.skipped):
            said.append(
                f"Too little clean data around {listed((f'{time:g}' for time in self.skipped), 5)} s."
            )
        if n_failed := sum(not net.converged for net in self.networks):
            said.append(f"{n_failed} of the fits did not converge.")
        return said

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each window, with its time, its seconds of clean data and its counts."""
        windows = pd.DataFrame({"time": self.times, "seconds": [net.seconds for net in self.networks]})
        return windows.join(measure_table(self.networks))

    def summary(self) -> str:
        (low, high), size = self.networks[0].band, f"{len(self.times)} windows of {self.window:g} s"
        return " ".join(
            [f"{size}, every {self.step:g} s, {len(self.nodes)} nodes, {low:g}-{high:g} Hz.", *self.caveats]
        )

    def __repr__(self) -> str:
        return f"<NetworkSeries | {self.summary()}>"

    def plot(self) -> "Figure":
        """The counts, and the strongest pairs' strengths, over time."""
        from lgm.within.series_plot import plot_series

        return plot_series(self.times, self.networks, self.step, self.summary())


@single_threaded()
@progress_line()
def over_time(
    source: Any,
    *,
    window: float,
    step: float | None = None,
    fmin: float = 4.0,
    fmax: float = 30.0,
    sfreq: float | None = None,
    channel_names: Sequence[str] | None = None,
    **settings: Any,
) -> NetworkSeries:
    """The network of each `window` seconds, every `step` seconds: by default, half a window.

        series = lgm.over_time(raw, window=30)

    In epochs the window slides along the epoch, and takes all trials at once. The other arguments are those
    of `lgm.fit`.
    """
    check_positive("window", window)
    check_positive("step", step := window / 2 if step is None else step)
    pipeline = one_band(fmin, fmax, **settings)
    signals = pipeline.signals(source, sfreq, channel_names)
    is_of_epochs = signals.timeline.is_of_epochs
    first, last = epoch_limits(signals) if is_of_epochs else (0, signals.data.shape[1] / signals.sfreq)
    n_windows = math.floor((last - first - window) / step + 1e-6) + 1
    if n_windows < 1:
        raise InputError(f"A window of {window:g} s is longer than the {last - first:g} s that there are.")
    if n_windows > MOST_WINDOWS:
        raise InputError(f"{n_windows} windows are past the limit of {MOST_WINDOWS}. Take a longer step.")
    starts = first + step * np.arange(n_windows)
    spectra = (_along_epochs if is_of_epochs else _along_recording)(pipeline, signals, starts, window)
    if not spectra:
        raise InputError(f"No window of {window:g} s has {LEAST_CLEAN:.0%} of clean data.")
    fits = zip(pipeline.fits(list(spectra.values())), spectra.values(), strict=True)
    times = starts + window / 2
    networks = [pipeline.completed(*fit) for fit in fits]
    return NetworkSeries(times[list(spectra)], networks, window, step, np.delete(times, list(spectra)))


def _along_recording(
    pipeline: Pipeline, signals: Signals, starts: np.ndarray, window: float
) -> dict[int, Spectra]:
    """By the number of the window. The copula and the weights are the whole recording's, so they compare."""
    [(low, high)], p, spectrum = pipeline.bands.values(), len(signals.channels), pipeline.spectrum
    # Under two samples a channel, a spectral matrix is mostly noise.
    shortest = max(MIN_SEGMENTS * spectrum.segment_seconds, 2 * p / (high - low))
    if window < shortest:
        raise InputError(
            f"A window of {window:g} s is too short: {p} channels at {low:g}-{high:g} Hz need "
            f"{math.ceil(shortest)} s. Take a longer window or a wider band, or slide along epochs."
        )
    if spectrum.n_blocks is None:
        pipeline = replace(pipeline, spectrum=replace(spectrum, n_blocks=count_blocks(high - low, window, p)))
    [whole] = pipeline.spectra(pipeline.recording(signals)).values()
    assert whole.record is not None
    middles = np.array(whole.record.segment_times) + whole.segment_seconds / 2
    most = int(window / whole.segment_seconds + 1e-6)
    inside = [np.flatnonzero((start <= middles) & (middles < start + window))[:most] for start in starts]
    return {
        k: whole.take(own)
        for k, own in enumerate(inside)
        if len(own) >= max(LEAST_CLEAN * most, MIN_SEGMENTS)
    }


def _along_epochs(
    pipeline: Pipeline, signals: Signals, starts: np.ndarray, window: float
) -> dict[int, Spectra]:
    length, spectra = int(window * signals.sfreq + 1e-6) / signals.sfreq, {}
    for k, start in enumerate(np.floor(starts * signals.sfreq + 1e-6) / signals.sfreq):
        cut = Around(None, None, (start, start + length)).cut(signals, pipeline.preprocess.keep_evoked)
        [spectra[k]] = pipeline.spectra(pipeline.recording(replace(cut, notes=signals.notes))).values()
    most = max(one.seconds for one in spectra.values())
    return {k: one for k, one in spectra.items() if one.seconds >= LEAST_CLEAN * most}


def _weakest_above_noise(network: Network) -> float:
    """A penalty hides weak edges at any length, and so says nothing about the window."""
    if not isinstance(network.model, PrecisionModel):
        return math.nan
    return replace(network.model, penalty_limit=None).detectable_coherence(network.trust.error_rate)


def _is_real(network: Network) -> bool:
    return isinstance(network.model, PrecisionModel) and not np.iscomplexobj(network.sparse)
