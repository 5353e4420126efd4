"""A study's fits in a few numbers for each band, with or without groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from lgm.network import Network
from lgm.network.measures import REGION_MEASURES, measure_table
from lgm.study import Study


@dataclass(frozen=True, eq=False)
class BandOverview:
    """Medians over recordings, NaN where the model has no such thing, and the fits that need a warning."""

    name: str
    limits: tuple[float, float]
    n_edges: float
    edge_range: tuple[float, float]
    n_lasting: float
    n_empty: float
    detectable: float
    n_lagged: float
    n_hidden: float
    hidden_range: tuple[float, float]
    countable: float
    held_out: float
    unconverged: list[str]
    caveats: Counter[str]


def band_overviews(study: Study) -> list[BandOverview]:
    overviews = []
    for band, networks in study.networks.items():
        counts = measure_table(networks)
        edges, hidden = counts["n_edges"].dropna(), counts["n_hidden"].dropna()
        across = _across_tradeoff(networks).median()
        overview = BandOverview(
            name=band,
            limits=study.bands[band],
            n_edges=edges.median(),
            edge_range=(across["edges_fewest"], across["edges_most"]),
            n_lasting=across["edges_lasting"],
            n_empty=(edges == 0).sum() if len(edges) else np.nan,
            detectable=pd.Series([net.detectable_coherence for net in networks if net.has_edges]).median(),
            n_lagged=counts["n_lagged"].dropna().median(),
            n_hidden=hidden.median(),
            hidden_range=(across["hidden_fewest"], across["hidden_most"]),
            countable=float(np.median([net.countable_hidden for net in networks])) if len(hidden) else np.nan,
            held_out=pd.Series(study.held_out[band]).mean() if study.held_out else np.nan,
            unconverged=list(study.recordings["recording"][[not net.converged for net in networks]]),
            caveats=Counter(sentence for net in networks for sentence in net.caveats),
        )
        overviews.append(overview)
    return overviews


def _across_tradeoff(networks: Sequence[Network]) -> pd.DataFrame:
    """A row for each network that has a trade-off between edges and hidden variables."""
    rows = [
        (*net.edge_range, net.lasting.sum() // 2, *(net.hidden_range or (None, None)))
        for net in networks
        if net.edge_range and net.lasting is not None
    ]
    columns = ["edges_fewest", "edges_most", "edges_lasting", "hidden_fewest", "hidden_most"]
    return pd.DataFrame(rows, columns=columns, dtype=float)


def study_metrics(study: Study) -> dict[str, Any]:
    """Flat metrics, with the same keys for every estimator and None where one does not apply."""
    metrics: dict[str, Any] = {
        "study/n_recordings": len(study.recordings),
        "study/n_excluded": len(study.excluded),
        "study/n_channels": len(study.channels),
        "study/seconds": float(study.seconds),
        "study/n_unconverged": sum(not net.converged for net in chain(*study.networks.values())),
        "study/max_gap": max(duality_gaps(study), default=None),
        "run/fit_seconds": float(study.fit_seconds),
    }
    elbo = elbo_traces(study)
    for band in band_overviews(study):
        key = f"{band.name}/elbo"
        metrics[key] = float(elbo[key].iloc[-1]) if key in elbo else None
        means = measure_table(study.networks[band.name]).mean()
        of_regions = measure_table(study.regions.get(band.name, [])).reindex(columns=list(REGION_MEASURES))
        means = pd.concat([means, of_regions.mean()])
        metrics |= {f"{band.name}/{measure}/mean": float(mean) for measure, mean in means.items()}
        across = _across_tradeoff(study.networks[band.name]).mean()
        metrics |= {f"{band.name}/tradeoff/{name}": float(mean) for name, mean in across.items()}
        metrics[f"{band.name}/detectable_coherence"] = float(band.detectable)
        metrics[f"{band.name}/held_out_log_likelihood"] = float(band.held_out)
    return {
        key: value if value is not None and np.isfinite(value) else None for key, value in metrics.items()
    }


def duality_gaps(study: Study) -> list[float]:
    gaps = (net.diagnostics.get("gap") for networks in study.networks.values() for net in networks)
    return [float(gap) for gap in gaps if gap is not None]


def elbo_traces(study: Study) -> pd.DataFrame:
    """By step, each band's ELBO as a mean over recordings. A fit that has stopped keeps its last value."""
    means = {}
    for band, networks in study.networks.items():
        found = [net.diagnostics for net in networks if "elbo" in net.diagnostics]
        if traces := [pd.Series(one["elbo"], one.get("elbo_steps")) for one in found]:
            means[f"{band}/elbo"] = pd.concat(traces, axis=1).sort_index().ffill().mean(axis=1)
    return pd.DataFrame(means).ffill()
