"""The second value on the road: what every estimator sees of a recording."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from lgm.errors import InputError
from lgm.spectra.record import Record
from lgm.spectra.subspace import Subspace


@dataclass(frozen=True, eq=False)
class Spectra:
    """Fourier coefficients of one band, grouped into F blocks of neighbouring frequencies.

        S = lgm.compute_spectra(recording, {"alpha": (8, 13)})["alpha"].matrices

    Attributes:
        coefficients: (segments, tapers, B, p); real for the time domain.
        bin_freqs: (B,) in Hz.
        bin_weights: (B,), summing to 1 in each block. They level the power within a block, so that every
            frequency counts alike. They are common to all channels, so they change no partial coherence.
        bounds: (F + 1,): block f holds the bins bounds[f]:bounds[f + 1].
        samples_per_segment: (F,) effective samples that one segment gives each block.
        segment_weights: (segments,) likewise over time, so that a burst cannot outweigh the other segments.
        segment_ids: (segments,) which segment of the recording each is; a resample repeats some.
        record: what ran between the source and these spectra.
        sfreq: the rate before any resampling, whose period bounds the delays between channels.
        common_mode: (p,) the pattern in the scores of a signal that is equal in all channels.
        linear: like `coefficients`, but of the signals before the copula, in their own unit. A lead field
            needs the channels' true gains.
        wide: the recording in a wider band, which tells an amplifier's delays from true lags. `take` leaves
            it whole. None where this band is the widest.
        segment_seconds, band, channels, positions: as in the recording and the request.
        subspace: the directions that a reference or cleaning has emptied.
    """

    coefficients: np.ndarray
    bin_freqs: np.ndarray
    bin_weights: np.ndarray
    bounds: np.ndarray
    samples_per_segment: np.ndarray
    segment_weights: np.ndarray
    segment_ids: np.ndarray
    segment_seconds: float
    band: tuple[float, float]
    channels: tuple[str, ...]
    subspace: Subspace
    positions: np.ndarray | None = None
    record: Record | None = None
    sfreq: float | None = None
    common_mode: np.ndarray | None = None
    linear: np.ndarray | None = None
    wide: "Spectra | None" = None

    @cached_property
    def matrices(self) -> np.ndarray:
        """(F, p, p) Hermitian spectral matrices, S[i, j] = mean of X_i conj(X_j), as in MNE."""
        rows = (block.reshape(-1, len(self.channels)) for block in self.blocks())
        return np.stack([x.T @ x.conj() for x in rows]) / self.n_segments

    @property
    def n_samples(self) -> np.ndarray:
        """(F,) effective independent samples in each matrix. Repeated segments add less than new ones."""
        repeats = np.unique(self.segment_ids, return_counts=True)[1]
        return self.samples_per_segment * repeats.sum() ** 2 / (repeats**2).sum()

    @property
    def freqs(self) -> np.ndarray:
        """(F,) the middle of each block, in Hz."""
        return self.limits.mean(axis=1)

    @property
    def limits(self) -> np.ndarray:
        """(F, 2) the lowest and highest frequency in each block."""
        return np.column_stack([self.bin_freqs[self.bounds[:-1]], self.bin_freqs[self.bounds[1:] - 1]])

    @property
    def is_real(self) -> bool:
        return not np.iscomplexobj(self.coefficients)

    @property
    def n_segments(self) -> int:
        return len(self.coefficients)

    @property
    def seconds(self) -> float:
        return self.n_segments * self.segment_seconds

    @property
    def n_removed(self) -> int:
        return self.subspace.n_removed

    def blocks(self) -> Iterator[np.ndarray]:
        """Each block's coefficients (segments, tapers, bins, p), weighted so that one segment's outer
        products sum to its estimate of the block's matrix."""
        amplitudes = np.sqrt(self.bin_weights / self.coefficients.shape[1])[:, None]
        amplitudes = amplitudes * np.sqrt(self.segment_weights)[:, None, None, None]
        for start, stop in pairwise(self.bounds):
            yield self.coefficients[:, :, start:stop] * amplitudes[:, :, start:stop]

    def take(self, segments: ArrayLike) -> "Spectra":
        """The same blocks from a subset or a resample of the segments, given as indices or a mask."""
        chosen = np.asarray(segments)
        if chosen.size == 0 or self.segment_ids[chosen].size == 0:
            raise InputError("take() needs at least one segment.")
        by_segment = ("coefficients", "linear", "segment_weights", "segment_ids")
        record = self.record and self.record.take(chosen)
        taken = {name: values[chosen] for name in by_segment if (values := getattr(self, name)) is not None}
        return replace(self, record=record, **taken)

    def digest(self) -> str:
        """A hash of everything that a fit can depend on."""
        content = hashlib.sha256(repr((self.segment_seconds, self.band, self.channels, self.sfreq)).encode())
        positions = np.zeros(0) if self.positions is None else self.positions
        layout = (self.bin_freqs, self.bin_weights, self.bounds, self.samples_per_segment, self.segment_ids)
        for array in (
            self.coefficients,
            self.segment_weights,
            *layout,
            self.subspace.reference,
            self.subspace.removed,
            self.subspace.weights,
            positions,
            np.zeros(0) if self.common_mode is None else self.common_mode,
            np.zeros(0) if self.linear is None else self.linear,
            np.zeros(0) if self.wide is None else self.wide.matrices,
        ):
            content.update(repr(array.shape).encode())
            content.update(np.ascontiguousarray(array).ravel().view(np.uint8).data)
        return content.hexdigest()
