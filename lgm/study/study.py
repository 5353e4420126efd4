"""A cohort from recordings to networks."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.pipeline import Pipeline, checked_bands, given
from lgm.recordings import Cohort, Preprocess
from lgm.recordings.cleaning.quality import describe_file
from lgm.spectra import BandSummary, Spectrum
from lgm.spectra.copula import Copula
from lgm.study.fitting import fit_cohort
from lgm.study.plan import Plan, plan_like, plan_study
from lgm.study.settings import Settings
from lgm.study.tables import edge_rows, network_row, whole_numbers
from lgm.trust import Trust


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The networks of a cohort, on the same channels, the same segments and the same length of clean data.

    Attributes:
        recordings: a row per analysed recording: recording (unique), subject, group, condition, covariates.
        quality: for the same rows, numbers that follow the equipment and the cleaning. They describe only
            the stretch and the channels that were fitted.
        excluded: subject, recording and reason of each recording that was not analysed.
        notes: sentences on what was done to the recordings.
        networks, summaries, held_out: by band, an entry for each row. `held_out` is the log-likelihood of
            the last quarter of the data, if that was asked for.
        spectra_digest: equal for two studies exactly when their estimators saw the same spectra.
        fit_seconds: time spent in the estimator, summed over workers. Cached networks add none.
        n_cached: how many networks came from the cache.
    """

    recordings: pd.DataFrame
    covariates: tuple[str, ...]
    quality: pd.DataFrame
    excluded: pd.DataFrame
    notes: list[str]
    channels: tuple[str, ...]
    positions: np.ndarray | None
    seconds: float
    sfreq: float
    reference: str
    bands: dict[str, tuple[float, float]]
    networks: dict[str, list[Network]]
    summaries: dict[str, list[BandSummary]]
    held_out: dict[str, np.ndarray] | None
    spectra_digest: str
    fit_seconds: float
    n_cached: int
    plan: Plan

    def __repr__(self) -> str:
        shape = f"{len(self.channels)} channels, {self.seconds:g} s, bands {', '.join(self.bands)}"
        return f"<Study | {len(self.recordings)} recordings ({len(self.excluded)} excluded), {shape}>"

    @property
    def segment_seconds(self) -> float:
        """The length of every recording's segments."""
        return self.plan.segment_seconds

    @property
    def pipeline(self) -> Pipeline:
        """The steps that every recording took."""
        return self.plan.settings

    def quality_table(self) -> pd.DataFrame:
        """A row per recording: its quality measures, and then facts of its whole file."""
        files = pd.DataFrame([describe_file(survey.signals) for survey in self.plan.surveys.values()])
        return self.recordings[["recording", "subject", "group"]].join(self.quality).join(files)

    def subjects_table(self) -> pd.DataFrame:
        """A row per recording and band. A covariate named like a result gets the suffix `_covariate`."""
        index = [(row, band) for row in self.recordings.index for band in self.bands]
        results = pd.DataFrame(
            {"band": band, **network_row(self.networks[band][row], self.summaries[band][row])}
            for row, band in index
        ).astype(dict.fromkeys(whole_numbers(), "Int64"))
        if self.held_out is not None:
            results["held_out_log_likelihood"] = [self.held_out[band][row] for row, band in index]
        people = self.recordings.loc[[row for row, _ in index]].reset_index(drop=True)
        table = people[["subject", "group", "condition", "recording"]].join(results)
        clashes = {name: f"{name}_covariate" for name in results}
        return table.join(people[list(self.covariates)].rename(columns=clashes))

    def edges_table(self) -> pd.DataFrame:
        """A row per recording, band and pair of channels that is an edge or is lagged."""
        keys = ["subject", "group", "condition", "recording"]
        parts = {
            (*labels, band): edge_rows(self.networks[band][row])
            for row, labels in enumerate(self.recordings[keys].itertuples(index=False))
            for band in self.bands
        }
        return pd.concat(parts, names=[*keys, "band"]).reset_index([*keys, "band"]).reset_index(drop=True)

    def refit(self, reference: str, bands: Iterable[str] | None = None) -> "Study":
        """The same stretches of the same recordings under another reference, without resampling."""
        study = _carry_out(self.plan.for_bands(bands).under(reference))
        if len(study.recordings) < len(self.recordings):
            _, recording, reason = study.excluded.iloc[-1]
            raise InputError(f"{recording} cannot be fitted under the {reference} reference. {reason}")
        return study

    def fit_like(self, cohort: Cohort, bands: Iterable[str] | None = None) -> "Study":
        """Another cohort with this study's settings, channels, reference and length, without resampling."""
        return _carry_out(plan_like(self.plan.for_bands(bands), cohort))


def run_study(
    cohort: Cohort,
    *,
    bands: Mapping[str, Sequence[float]],
    estimator: Estimator,
    preprocess: Preprocess | None = None,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    trust: Trust | None = None,
    seconds: float | None = None,
    held_out: bool = False,
    resamples: int = 0,
    cache_dir: str | Path | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    on_excluded: Callable[[pd.DataFrame], None] | None = None,
) -> Study:
    """Fit every recording in every band. One that cannot be used is listed in `excluded`.

    Args:
        trust: for the lagged test of an estimator that states none of its own.
        seconds: the length of clean data to use. By default, that of the shortest recording that stays.
        held_out: fit on the first three quarters, and score the rest.
        resamples: bootstrap each network this many times.
        cache_dir: where fits are kept for later runs. None keeps none.
        n_jobs: the most worker processes; None for every core that this process may use.
        on_excluded: called with the table of exclusions as it grows, so that a study that fails leaves one.

    Raises:
        FitError: the estimator, or another step after reading, broke. Its cause is the real error.
    """
    settings = Settings(
        bands=checked_bands(bands),
        estimator=estimator,
        **given(preprocess=preprocess, copula=copula, spectrum=spectrum, trust=trust),
        seconds=seconds,
        held_out=held_out,
        resamples=resamples,
        cache_dir=None if cache_dir is None else Path(cache_dir).expanduser().absolute(),
        n_jobs=n_jobs,
        progress=progress,
    )
    return _carry_out(plan_study(cohort, settings, on_excluded))


def _carry_out(plan: Plan) -> Study:
    by_row, failed = fit_cohort(plan.cohort, plan.surveys, plan.channels, plan.settings)
    plan = replace(plan.without(failed), on_excluded=None)
    fits, bands = list(by_row.values()), dict(plan.settings.bands)
    networks = {band: [fit.networks[band] for fit in fits] for band in bands}
    held_out = {band: np.array([fit.held_out.get(band) for fit in fits]) for band in bands}
    quality = pd.DataFrame([fit.quality for fit in fits])
    digests = "".join(fit.digests[band] for fit in fits for band in bands)
    return Study(
        recordings=plan.cohort.table.loc[list(by_row)].reset_index(drop=True),
        covariates=plan.cohort.covariates,
        quality=quality,
        excluded=plan.excluded_table(),
        notes=plan.notes(),
        channels=plan.channels,
        positions=next(iter(networks.values()))[0].positions,
        seconds=plan.seconds,
        sfreq=float(plan.settings.preprocess.resample or quality["sfreq"].mode()[0]),
        reference=plan.reference,
        bands=bands,
        networks=networks,
        summaries={band: [fit.summaries[band] for fit in fits] for band in bands},
        held_out=held_out if plan.settings.held_out else None,
        spectra_digest=hashlib.sha256(digests.encode()).hexdigest(),
        fit_seconds=sum(fit.seconds for fit in fits),
        n_cached=sum(fit.n_cached for fit in fits),
        plan=plan,
    )
