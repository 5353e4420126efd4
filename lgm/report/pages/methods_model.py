"""The sentences of the Methods paragraph that say how the networks were chosen."""

from collections import Counter
from collections.abc import Sequence

from lgm.network import Network
from lgm.study.steps import Step
from lgm.wording import count

MODELS = {
    "LatentGraphicalLasso": "a sparse matrix of edges less a low-rank matrix of hidden variables",
    "GraphicalLasso": "a sparse matrix with no hidden variables",
    "BayesianLatentGraph": "a sparse matrix of edges under a shrinkage prior, with hidden factors",
    "PyroEstimator": "a sparse matrix of edges under the model's own prior, with hidden factors",
    "BayesianFactors": "that of a Bayesian factor model with no edges",
}
PAIRWISE = {
    "Coherence": "coherence",
    "ImaginaryCoherence": "the imaginary part of coherency",
    "WPLI": "the weighted phase lag index",
    "PartialCoherence": "shrunk partial coherence",
}
REFIT = "refitted without penalty, which is not convex and has no certificate of optimality"


def model_sentences(estimator: Step, fits: Sequence[Network]) -> list[str]:
    """Nothing is claimed of a user's own estimator or selection rule."""
    if estimator.builtin in PAIRWISE:
        trust, has_floor = fits[0].trust, estimator.name in ("Coherence", "PartialCoherence")
        floor = f", and exceeded {trust.min_coherence:g} without shrinkage" * has_floor
        return [
            f"Each pair's strength was {PAIRWISE[estimator.name]}. It was an edge if it passed a test that "
            f"flipped the signs of segments, at a family-wise error rate of {trust.error_rate:g}{floor}."
        ]
    if estimator.builtin not in MODELS:
        return []
    sentences = [f"The inverse of each was modelled as {MODELS[estimator.name]}."]
    if "selection" not in estimator.settings:
        return sentences
    selection = estimator["selection"]
    rule = "FixedPenalties" if estimator["alpha"] is not None else getattr(selection, "builtin", None)
    if rule == "AutoSelection":
        return sentences + _default_rule(selection, fits)
    if rule == "FixedPenalties":
        sentences.append("The networks maximised a convex penalised Whittle likelihood.")
        if refitted := sum("fitted_rank" in net.diagnostics for net in fits):
            sentences.append(f"Where removed directions left that undetermined ({refitted}), it was {REFIT}.")
    elif rule in ("ExtendedBIC", "StabilitySelection"):
        by = "the extended BIC" if rule == "ExtendedBIC" else "their stability across halves of the data"
        sentences.append(
            f"Graphs from a convex penalised Whittle likelihood were chosen by {by}, and {REFIT}."
        )
    return sentences


def _default_rule(rule: Step, fits: Sequence[Network]) -> list[str]:
    trust, decided = fits[0].trust, Counter(net.diagnostics["decided_by"] for net in fits)
    sentences = [
        f"A convex penalised Whittle likelihood screened the edges. They were then {REFIT}.",
        f"An edge was kept if it passed a Wald test at a nominal false discovery rate of {trust.error_rate:g}"
        f" and had a partial coherence above {trust.min_coherence:g}.",
    ]
    if fits[0].fits_hidden:
        sentences.append("A hidden variable was counted if it exceeded the largest eigenvalue of noise.")
    if decided["tests"]:
        sentences.append(
            f"In {count(decided['tests'], 'fit')}, edges outside the screen were tested too, and a fainter "
            "edge was kept if it gained as much likelihood as a lone edge of that size. Models with other "
            "edges and more or fewer hidden variables then competed, by a penalised likelihood."
        )
    if crowded := sum(net.diagnostics.get("rival_graphs", 0) > 0 for net in fits):
        sentences.append(
            f"In {count(crowded, 'fit')} with few channels beside the hidden variables, further searches "
            "gave rival graphs. Only the edges of all that fitted nearly as well were kept."
        )
    if decided["screen"] and fits[0].fits_hidden:
        price = rule["rank_price"]
        low, high = (price * (1 + side * rule["rank_price_spread"]) for side in (-1, 1))
        sentences.append(
            f"In {count(decided['screen'], 'fit')} the edges were too strong for tests to tell them from "
            f"hidden variables. There the screen's price of hidden variables, {price:g}, decided"
            + f", and the counts were repeated at {low:g} and {high:g}" * (low < high)
            + "."
        )
    return sentences
