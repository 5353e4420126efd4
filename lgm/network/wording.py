"""A network in sentences: what was found, and what it cannot show."""

from typing import TYPE_CHECKING

import numpy as np

from lgm.errors import listed
from lgm.network.models import PrecisionModel
from lgm.wording import count

if TYPE_CHECKING:
    from lgm.network import Network

# Above this, moderate edges are likely to be missed, and the result says so.
MODERATE_COHERENCE = 0.2
# Electrodes that gel has bridged are this alike, and neighbours on a cap rarely are.
NEAR_COPY = 0.97
MOST_EDGES_NAMED = 5
# In Hz. Across less, a usual delay of 15 ms moves the phase by under a third of a radian.
NARROW_BAND = 3.5


def summary(net: "Network") -> str:
    said = _of_regions(net) if net.has_regions else _of_channels(net)
    # A network of format 1 has no record.
    if dropped := net.record.dropped if net.record else net.diagnostics.get("dropped"):
        said.append(f"Left out: {listed(f'{name} ({why})' for name, why in dropped.items())}.")
    return " ".join([*said, *(net.record.notes if net.record else ()), *net.caveats])


def _of_regions(net: "Network") -> list[str]:
    size = f"{len(net.nodes)} regions, {net.band[0]:g}-{net.band[1]:g} Hz, {net.seconds:g} s"
    said, pairs, rivals = [f"{size}: {count(net.n_edges or 0, 'edge')}."], np.argwhere(net.leads), net.rivals
    for a, b in sorted(pairs.tolist(), key=lambda pair: -net.strength[*pair])[:MOST_EDGES_NAMED]:
        others = listed(map(rival_name, rivals[net.nodes[min(a, b)], net.nodes[max(a, b)]]), 2)
        rival = f" (or else {others})" if others else ""
        delay = "an unknown delay" if np.isnan(net.delays[a, b]) else f"{1000 * net.delays[a, b]:.0f} ms"
        said.append(f"{net.nodes[a]} leads {net.nodes[b]} by {delay}{rival}.")
    return said


def rival_name(pair: tuple[str, str]) -> str:
    return f"within {pair[0]}" if pair[0] == pair[1] else " with ".join(pair)


def _of_channels(net: "Network") -> list[str]:
    edges = f"{net.n_edges} edges" if net.has_edges else "no edges in the model"
    hidden = f"{net.n_hidden} hidden" if net.fits_hidden else "no hidden variables in the model"
    nodes = "channels" if net.record is None or net.nodes == net.record.channels else "nodes"
    said = [
        f"{len(net.nodes)} {nodes}, {net.band[0]:g}-{net.band[1]:g} Hz, {net.seconds:g} s: "
        f"{edges}, {net.n_lagged} lagged, {hidden}."
    ]
    if net.lasting is not None and not net.is_settled:
        said.append(
            f"Across the trade-off: {_span(net.edge_range)} edges ({net.lasting.sum() // 2} lasting), "
            f"{_span(net.hidden_range)} hidden."
        )
    return said


def caveats(net: "Network") -> list[str]:
    said = [] if net.converged else ["The fit did not converge. Do not rely on it."]
    if isinstance(net.model, PrecisionModel):
        said += _limits_of_the_model(net)
    if net.has_regions:
        said += _limits_of_regions(net)
    elif not net.lags_tested:
        said.append("Lagged edges were not tested: that needs phases, and more samples than channels.")
    return said


def _limits_of_regions(net: "Network") -> list[str]:
    said = [] if net.lags_tested else ["There are too few segments for any edge to pass its test."]
    if net.n_edges and net.diagnostics.get("focality", 0) < 0.5:
        said.append(
            "The coupled sources are spread out: each edge marks a peak, and its neighbours share in it."
        )
    if net.n_edges and net.band[1] - net.band[0] < NARROW_BAND:
        said.append("So narrow a band shows a phase, but hardly which region leads.")
    if unused := net.diagnostics.get("unused_channels"):
        said.append(f"The head model does not cover {listed(unused)}.")
    return said


def _limits_of_the_model(net: "Network") -> list[str]:
    weakest, said = f"a partial coherence below {net.detectable_coherence:.2f}", []
    if net.n_edges == 0:
        said.append(f"No edge was detected, which does not mean none exists: {weakest} could be missed.")
    elif net.has_edges and net.detectable_coherence > MODERATE_COHERENCE:
        said.append(f"Edges with {weakest} could be missed.")
    if net.fits_hidden and net.n_hidden >= net.countable_hidden:
        said.append(
            "The hidden count is uncertain: beside this graph, these channels can count reliably up to "
            f"{net.countable_hidden}."
        )
    if net.diagnostics.get("too_few_channels"):
        said.append(
            "These channels are too few to check a graph beside the reference and the hidden variables, so "
            "only strong pairs are edges."
        )
    elif net.is_settled is False:
        said.append("The data do not settle the trade-off between edges and hidden variables.")
    if net.record and net.record.still_skewed:
        said.append("The signals stayed skewed, as beside many loud sources, which can make false edges.")
    if copies := np.argwhere(np.triu(net.partial_coherence) > NEAR_COPY).tolist():
        pairs = listed(f"{net.nodes[i]} and {net.nodes[j]}" for i, j in copies)
        said.append(f"Nearly the same signal, as bridged electrodes have: {pairs}.")
    return said


def _span(ends: tuple[int, int] | None) -> str:
    return " to ".join(map(str, dict.fromkeys(ends or ())))
