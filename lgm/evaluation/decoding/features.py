"""What each feature set knows about one recording. Nothing here looks at another recording or a label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lgm.errors import InputError
from lgm.evaluation.checks.power import baseline_shares
from lgm.network import Network
from lgm.spectra import BandSummary
from lgm.study import Study

# Blocks of features by (kind, band).
FeatureTables = dict[tuple[str, str], np.ndarray]

# The share of the identity mixed into a matrix before its logarithm: cleaned EEG is singular.
SHRINKAGE = 0.01


@dataclass(frozen=True, eq=False)
class Observation:
    """One recording's networks and summaries by fitted band, and its quality measures by name.

    `band_power` is each channel's relative power (p,) in the usual bands, whatever was fitted.

        row = Observation({"alpha": lgm.fit(raw, fmin=8, fmax=13)})

    `regions` has its networks between regions, by band.
    """

    networks: Mapping[str, Network]
    summaries: Mapping[str, BandSummary] = field(default_factory=dict)
    quality: Mapping[str, float] = field(default_factory=dict)
    band_power: Mapping[str, np.ndarray] = field(default_factory=dict)
    regions: Mapping[str, Network] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Row(Mapping):
    """One recording's entry in each band, read only when it is needed: a large study keeps them on disk."""

    by_band: Mapping[str, Any]
    row: int

    def __getitem__(self, band: str) -> Any:
        return self.by_band[band][self.row]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_band)

    def __len__(self) -> int:
        return len(self.by_band)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


def observations(study: Study) -> list[Observation]:
    """One for each row of `study.recordings`.

        X = Features("sparsity").fit_transform(observations(study))

    They hold no labels.
    """
    shares = baseline_shares(study)
    return [
        Observation(
            _Row(study.networks, row),
            _Row(study.summaries, row),
            quality,
            _Row(shares, row),
            _Row(study.regions, row),
        )
        for row, quality in enumerate(study.quality.astype(float).to_dict("records"))
    ]


def feature_blocks(name: str, recordings: Sequence[Observation]) -> FeatureTables:
    """The feature set `name`, with a first axis over recordings in every block."""
    extract = {
        "sparsity": _sparsity,
        "network": _network,
        "regions": _regions,
        "band_power": _band_power,
        "coherence": _coherence,
        "tangent": _covariance,
        "quality": _quality,
    }
    if name not in extract:
        raise InputError(f"There is no feature set {name!r}. Choose from: {', '.join(extract)}.")
    each = [extract[name](recording) for recording in recordings]
    layouts = [{key: np.shape(block) for key, block in blocks.items()} for blocks in each]
    if any(layout != layouts[0] for layout in layouts):
        raise InputError("The recordings must share their channels, bands and length.")
    if not each or not each[0]:
        raise InputError(f"These recordings hold nothing for the {name} features.")
    return {key: np.array([blocks.pop(key) for blocks in each], dtype=float) for key in layouts[0]}


def _sparsity(recording: Observation) -> FeatureTables:
    networks = recording.networks.items()
    return {("sparsity", band): np.array([net.sparsity]) for band, net in networks if net.has_edges}


def _network(recording: Observation) -> FeatureTables:
    """Every part is unchanged by the power of any channel in any block of frequencies."""
    if not all(net.has_precision for net in recording.networks.values()):
        return {("strength", band): _pairs(net.strength) for band, net in recording.networks.items()}
    coherency = {band: _log_coherency(net) for band, net in recording.networks.items()}
    # The head and the cap shape all frequencies alike, so taking out the mean leaves less of them.
    anatomy = np.concatenate(list(coherency.values())).mean(axis=0)
    blocks: FeatureTables = {}
    for band, net in recording.networks.items():
        shares = net.hidden_shares
        # Hidden variables have no sign or order that two people share; the sum of outer products needs none.
        patterns = np.sign(net.hidden_patterns) * np.sqrt(shares)
        parts = {
            "counts": np.array([net.n_edges or 0, net.n_hidden, net.n_lagged]),
            "edges": _pairs(net.partial_coherence),
            "lags": _pairs(net.lagged_strength),
            "hidden_share": shares.sum(axis=0),
            "hidden_patterns": _pairs(patterns.T @ patterns),
            "coherency": coherency[band].mean(axis=0),
            "coherency_by_frequency": (coherency[band] - anatomy).ravel(),
        }
        blocks |= {(kind, band): part for kind, part in parts.items()}
    return blocks


def _regions(recording: Observation) -> FeatureTables:
    return {("regions", band): _pairs(net.strength) for band, net in recording.regions.items()}


def _log_coherency(network: Network) -> np.ndarray:
    """(F, p²): the matrix logarithm of the model's coherency; real parts, then imaginary ones.

    It flattens the curved space of these matrices, as the tangent space does for covariances.
    """
    spectrum = np.linalg.inv(network.sparse - network.low_rank)
    deviations = np.sqrt(np.einsum("fii->fi", spectrum).real)
    variances, axes = np.linalg.eigh(spectrum / (deviations[:, :, None] * deviations[:, None]))
    log = (axes * np.log((1 - SHRINKAGE) * variances + SHRINKAGE)[:, None]) @ axes.conj().mT
    return np.hstack([np.einsum("fii->fi", log).real / np.sqrt(2), _pairs(log.real), _pairs(log.imag)])


def _band_power(recording: Observation) -> FeatureTables:
    return {("power", band): np.log(shares) for band, shares in recording.band_power.items()}


def _coherence(recording: Observation) -> FeatureTables:
    return {("coherence", band): _pairs(summary.coherence) for band, summary in recording.summaries.items()}


def _covariance(recording: Observation) -> FeatureTables:
    blocks = {}
    for band, summary in recording.summaries.items():
        matrix = summary.covariance
        blocks["covariance", band] = (1 - SHRINKAGE) * matrix + SHRINKAGE * matrix.diagonal().mean() * np.eye(
            len(matrix)
        )
    return blocks


def _quality(recording: Observation) -> FeatureTables:
    if not recording.quality:
        return {}
    blocks = {}
    for name, value in recording.quality.items():
        blocks[name, ""] = np.array([np.nan_to_num(value), np.isnan(value)])
    basis = next(iter(recording.networks.values())).basis
    # How much of each channel was removed. Rounding keeps numerical noise from becoming a feature.
    blocks["removed", ""] = np.round(1 - np.sum(basis**2, axis=1), 2)
    return blocks


def _pairs(matrices: np.ndarray) -> np.ndarray:
    return matrices[..., *np.triu_indices(matrices.shape[-1], 1)]
