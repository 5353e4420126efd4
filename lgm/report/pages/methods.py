"""A Methods paragraph, written from the study's record of what ran and the results it gave."""

from collections.abc import Mapping
from importlib.metadata import version

from lgm.evaluation.checks.power import usual_bands
from lgm.evaluation.overview import duality_gaps
from lgm.evaluation.results import DipoleNull, Evaluation
from lgm.recordings.preprocess import as_list
from lgm.report.labels import label
from lgm.report.pages.methods_model import model_sentences
from lgm.report.pages.methods_tests import test_sentences
from lgm.spectra.record import Record
from lgm.study import Study
from lgm.study.shelf import chained
from lgm.wording import count, listing

RANKS = "Each channel was mapped to Gaussian scores by its ranks (a Gaussian copula)"
MARGINALS = {
    "first": f"{RANKS}, after its drift was regressed out and before the filter and the reference.",
    "last": f"{RANKS}, after the filter and the reference.",
    "linear": "Channels were standardised, with no copula.",
}


def methods_paragraph(
    study: Study, simulated: bool, evaluation: Evaluation | None, nulls: Mapping[str, DipoleNull]
) -> str:
    sentences = [*_recordings(study, simulated), *_spectra(study), *_model(study), *_regions(study)]
    if evaluation:
        first = next(iter(study.networks.values()))[0]
        has_own_strength = not first.has_precision or bool(first.diagnostics.get("given_strengths"))
        sentences += [*test_sentences(evaluation, has_own_strength), *_classifiers(study, evaluation)]
    for null in list(nulls.values())[:1]:
        simulations = count((null.counts["source"] == "null").sum(), "simulated recording")
        sentences.append(
            f"As a null, {simulations} of independent dipoles in a spherical head took the same steps. "
            "Each had the reference and removed directions of one real recording, and sensor noise chosen to "
            "match the smaller eigenvalues of its covariance."
        )
    return " ".join([*sentences, _software(study, evaluation)])


def _recordings(study: Study, simulated: bool) -> list[str]:
    settings, people = (
        study.steps["preprocess"],
        count(study.recordings["subject"].nunique(), "person", "people"),
    )
    recordings = count(len(study.recordings), "simulated recording" if simulated else "recording")
    records = _records(study)
    steps = [
        f"{step} at {listing(f'{hz:g}' for hz in sorted(used))} Hz"
        for step, used in (
            ("high-pass filtered", {one.highpass for one in records if one.highpass}),
            ("low-pass filtered", {one.lowpass for one in records if one.lowpass}),
            ("notch filtered", {hz for one in records for hz in one.notch}),
        )
        if used
    ]
    steps += [f"resampled to {rate:g} Hz" for rate in {one.resampled_to for one in records} if rate]
    steps += [
        "re-referenced to their average"
        if study.reference == "average"
        else "kept on their recorded reference"
    ]
    sentences = [f"We analysed {recordings} from {people}, and excluded {len(study.excluded)}."]
    if settings["annotation"] is not None:
        sentences.append(f"Only stretches annotated {listing(as_list(settings['annotation']))} were used.")
    cut = "Gaps, constant or clipped stretches and spans marked bad were cut"
    if factor := settings["artefact_factor"]:
        cut += f", as were outlying windows over {factor:g} times a channel's usual level"
    sentences += [f"{cut}.", f"The {len(study.channels)} channels in common were {listing(steps)}."]
    if with_lines := sum(bool(one.lines) for one in records):
        sentences.append(f"Steady sinusoidal lines were regressed out of {count(with_lines, 'recording')}.")
    if study.events:
        windows = (
            f"{name} ({parts[1]:g} to {parts[2]:g} s from {parts[0]})"
            if parts[1:]
            else f"{name} ({parts[0]})"
            for name, parts in study.events.items()
        )
        sentences.append(f"The conditions were epochs of one recording: {listing(windows)}.")
    if any(one.without_evoked for one in records):
        sentences.append("The mean response to each kind of event was subtracted from its epochs.")
    return [*sentences, f"The first {study.seconds:g} s of clean data were used from each recording."]


def _records(study: Study) -> list[Record]:
    return [net.record for net in next(iter(study.networks.values())) if net.record]


def _spectra(study: Study) -> list[str]:
    copula, spectrum = study.steps["copula"], study.steps["spectrum"]
    marginals = f"Channels were transformed by {copula}."
    if copula.builtin:
        marginals = MARGINALS[_records(study)[0].order]
        if with_sources := sum(bool(one.n_added_sources) for one in _records(study)):
            marginals += f" In {count(with_sources, 'recording')}, shared sources were set aside meanwhile."
    if spectrum.builtin == "Multitaper":
        method = f"Multitaper spectral matrices (time-bandwidth product {spectrum['time_bandwidth']:g})"
    elif spectrum.builtin == "Welch":
        method = (
            f"Welch spectral matrices ({spectrum['window_seconds']:g} s Hann windows, overlapping by half)"
        )
    elif spectrum.builtin == "TimeDomain":
        method = "Time-domain covariances"
    else:
        method = f"Spectral matrices by {spectrum}"
    bands = listing(f"{name} ({low:g}–{high:g} Hz)" for name, (low, high) in study.bands.items())
    levelled = ["Frequencies and segments were weighted by their inverse power."] * (
        spectrum.builtin != "TimeDomain"
    )
    return [marginals, f"{method} were computed from disjoint segments for {bands}.", *levelled]


def _model(study: Study) -> list[str]:
    estimator = study.steps["estimator"]
    fits = chained(study.networks.values())
    sentences = [
        *model_sentences(estimator, fits),
        f"The estimator was {estimator}.",
        f"Of {count(len(fits), 'fit')}, {sum(net.converged for net in fits)} converged.",
    ]
    if gaps := duality_gaps(study):
        sentences.append(f"The largest duality gap of the convex step was {max(gaps):.1e}.")
    if any(net.lags_tested for net in fits):
        sentences.append(
            "Lagged edges were the pairs whose spatially filtered signals had an imaginary coherency that no "
            f"delay of the amplifier explained, at a family-wise error rate of {fits[0].trust.error_rate:g}."
        )
    if study.held_out:
        sentences.append("Models were fitted on the first three quarters of the data and scored on the rest.")
    if study.resamples:
        sentences.append(f"Uncertainty came from {count(study.resamples, 'resample')} of the segments.")
    return sentences


def _regions(study: Study) -> list[str]:
    if not study.regions:
        return []
    step, fits = study.steps["regions"], [net for networks in study.regions.values() for net in networks]
    head = "a given lead field" if step["lead_field"] else "a three-layer model of FreeSurfer's fsaverage"
    sentences = [
        f"Networks between {len(fits[0].nodes)} regions were fitted through {head}, before the copula."
    ]
    if step.builtin == "Beamformer":
        sentences.append("They came from an LCMV beamformer and the multivariate interaction measure.")
    elif step.builtin == "RegionGraph":
        focal = sum(net.diagnostics["focality"] > 0.5 for net in fits)
        sentences.append(
            "The imaginary part of the spectral matrices, whitened by their real part, was explained by "
            f"focal sources in {count(focal, 'fit')} and by minimum-norm estimates in {len(fits) - focal}."
        )
    rate = fits[0].trust.error_rate
    return [
        *sentences,
        f"Their edges were tested by reversing segments in time, at an error rate of {rate:g}.",
    ]


def _classifiers(study: Study, evaluation: Evaluation) -> list[str]:
    if not evaluation.classifiers:
        return []
    bands = listing(f"{name} ({low:.3g}–{high:.3g} Hz)" for name, (low, high) in usual_bands(study).items())
    power = [f"Band power included the relative power in {bands}."] * ("band_power" in evaluation.classifiers)
    return [
        f"People were classified from {listing(map(label, evaluation.classifiers))} features by linear "
        f"discriminant analysis with equal priors ({evaluation.validation}), with shrinkage set inside each "
        "fold and p-values by permutation.",
        *power,
    ]


def _software(study: Study, evaluation: Evaluation | None) -> str:
    packages = {"lgm": "lgm", "MNE-Python": "mne", "NumPy": "numpy", "SciPy": "scipy", "PyTorch": "torch"}
    if study.steps["estimator"].module.startswith("lgm.estimators.bayes"):
        packages["Pyro"] = "pyro-ppl"
    if evaluation and evaluation.classifiers:
        packages["scikit-learn"] = "scikit-learn"
    if evaluation and "tangent" in evaluation.classifiers:
        packages["pyRiemann"] = "pyriemann"
    versions = {name: study.versions.get(package) or version(package) for name, package in packages.items()}
    return f"We used {listing(f'{name} {number}' for name, number in versions.items())}."
