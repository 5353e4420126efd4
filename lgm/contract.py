"""What every estimator of a network between channels promises, as checks that a plug-in's author can run."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from joblib.externals.loky.backend.reduction import dumps

from lgm.errors import InputError, InvalidFitError
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.pipeline import Pipeline
from lgm.recordings import load_recording
from lgm.simulate import from_spectrum
from lgm.spectra import Spectra, Spectrum, TimeDomain, split_spectra

_BANDS = {"band": (8.0, 20.0)}


def check_estimator(estimator: Estimator) -> None:
    """Fit four small simulated recordings, and raise an AssertionError that lists each rule that is broken.

        lgm.check_estimator(Tree())

    docs/estimators.md gives the rules. The estimator may decline the time domain with an `InputError`.
    """
    cases, fits = _cases(), Pipeline(bands=_BANDS, estimator=estimator).fits
    try:
        fits([cases["time domain"][0]])
    except InvalidFitError:
        raise
    except InputError:
        del cases["time domain"]
    networks = dict(zip(cases, fits([training for training, _ in cases.values()]), strict=True))
    broken = [f"{name}: {rule}" for name, net in networks.items() for rule in _of_one(net, *cases[name])]
    if not _are_alike(networks["plain"], networks["other units"], 1e-3):
        broken.append("The channels' units change the result.")
    [alone] = pickle.loads(dumps(estimator)).fit([cases["other units"][0]])
    if not _are_alike(alone, networks["other units"], 1e-6):
        broken.append("A result depends on its batch, on the process or on chance. Seed any randomness.")
    if list(estimator.fit([])):
        broken.append("No spectra must give no networks.")
    if broken:
        raise AssertionError("\n".join([f"{type(estimator).__name__} breaks the contract.", *broken]))


def _cases() -> dict[str, tuple[Spectra, Spectra]]:
    """(training, held out). They differ in blocks, type and subspace."""
    data = from_spectrum(10, 60, n_hidden=1, n_edges=5, coherence=(0.3, 0.4), seed=0).data
    artefact = np.linspace(1, 2, 10)[:, None] ** 4
    cleaned = data - artefact @ np.linalg.pinv(artefact) @ data

    def split(signals: np.ndarray, spectrum: Spectrum | None = None) -> tuple[Spectra, Spectra]:
        return split_spectra(load_recording(signals, sfreq=128), _BANDS, spectrum=spectrum)["band"]

    return {
        "plain": split(data),
        "other units": split(data * np.geomspace(1e-6, 1e3, 10)[:, None]),
        "time domain": split(data, TimeDomain()),
        "referenced and cleaned": split(cleaned - cleaned.mean(axis=0)),
    }


def _of_one(net: Network, training: Spectra, held_out: Spectra) -> Iterator[str]:
    if net.nodes != training.channels:
        yield "the nodes are not the channels of the spectra."
        return
    if not net.converged:
        yield "the fit did not converge."
    if not (np.isfinite(net.strength).all() and np.allclose(net.strength, net.strength.T)):
        yield "the strengths are not finite and symmetric."
    if not _survives_a_file(net):
        yield "the network cannot be saved and loaded. Its diagnostics must be plain numbers, text and lists."
    if not net.has_precision:
        return
    if np.iscomplexobj(net.sparse) != np.iscomplexobj(training.matrices):
        yield "K must be complex exactly when the spectra are."
    if np.linalg.eigvalsh(net.low_rank).min() < -1e-9:
        yield "L is not positive semidefinite."
    if np.linalg.matrix_rank(net.low_rank, tol=1e-8).max() != net.n_hidden:
        yield "the rank of L is not n_hidden. Neither includes the reference."
    if not net.has_edges and net.weights.any():
        yield "K has entries off its diagonal, in a model without edges."
    independent = Network.from_fit(training, np.zeros_like(training.matrices) + np.eye(10))
    if not net.log_likelihood(held_out) > independent.log_likelihood(held_out):
        yield "it predicts unseen data no better than independent channels. Is K on the standardised scale?"


def _survives_a_file(net: Network) -> bool:
    with tempfile.TemporaryDirectory() as folder, suppress(AttributeError, TypeError, ValueError):
        net.save(path := Path(folder, "net.npz"))
        return _are_alike(Network.load(path), net, 0)
    return False


def _are_alike(first: Network, second: Network, tolerance: float) -> bool:
    fields = ["weights", "strength", *(("sparse", "low_rank") if first.has_precision else ())]
    return first.n_hidden == second.n_hidden and all(
        np.allclose(getattr(first, name), getattr(second, name), rtol=0, atol=tolerance) for name in fields
    )
