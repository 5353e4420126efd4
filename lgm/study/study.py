"""The fourth value on the road: a cohort's networks, with the control fits that its checks need."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.network import Network
from lgm.network.graph import DENSITIES, node_table
from lgm.network.measures import measure_table
from lgm.recordings import Cohort
from lgm.recordings.cleaning.quality import describe_file
from lgm.spectra.summaries import BandSummary, PowerSpectrum
from lgm.study import storage
from lgm.study.fitting import fit_cohort
from lgm.study.plan import Plan, plan_like
from lgm.study.shelf import as_sequence, pick
from lgm.study.steps import Step
from lgm.study.tables import edge_rows, network_row, whole_numbers

STEPS = ("preprocess", "copula", "spectrum", "estimator", "regions")
SOFTWARE = ("lgm", "mne", "numpy", "scipy", "torch", "pyro-ppl")


@dataclass(frozen=True, eq=False)
class NullFits:
    """One band of simulated recordings whose sources never interact.

    `matched` has a row for each, with what it took from one of the cohort's: sensor_noise (as `from_dipoles`
    takes it), noise_share, common_gain, directions_removed and misfit. See `Match`.
    """

    networks: Sequence[Network]
    matched: pd.DataFrame
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The networks of a cohort, on the same channels, the same segments and the same length of clean data.

        table = Study.load(run_folder).subjects_table()

    Attributes:
        recordings: a row per analysed recording: recording (unique), subject, group, condition, covariates.
        quality: for the same rows, numbers that follow the equipment and the cleaning. They describe only
            the stretch and the channels that were fitted.
        files: for the same rows, facts of the whole file.
        excluded: subject, recording and reason of each recording that was not analysed.
        notes: sentences on what was done to the recordings.
        networks, summaries, held_out: by band, an entry for each row. `held_out` is the log-likelihood of
            the last quarter of the data, if that was asked for.
        regions: the same for the networks between regions. Empty if there are none.
        spectra_digest: equal for two studies exactly when their estimators saw the same spectra.
        fit_seconds: time spent in the estimator, summed over workers. Cached networks add none.
        n_cached: how many networks came from the cache.
        steps, versions: each of `STEPS` that ran, and the software.
        other_reference: the same stretches, fitted under the other reference.
        nulls: the dipole null, by band.
        not_fitted: why "regions", "other_reference" or "nulls" could not be had.
        events: those of `Cohort.with_events`, if the conditions are epochs.
        plan: what fits more of these recordings. It is not saved.
    """

    recordings: pd.DataFrame
    covariates: tuple[str, ...]
    quality: pd.DataFrame
    files: pd.DataFrame
    excluded: pd.DataFrame
    notes: list[str]
    channels: tuple[str, ...]
    positions: np.ndarray | None
    seconds: float
    segment_seconds: float
    sfreq: float
    reference: str
    bands: dict[str, tuple[float, float]]
    networks: dict[str, Sequence[Network]]
    regions: dict[str, Sequence[Network]]
    summaries: dict[str, Sequence[BandSummary]]
    held_out: dict[str, np.ndarray] | None
    spectra_digest: str
    fit_seconds: float
    n_cached: int
    resamples: int
    steps: dict[str, Step]
    versions: dict[str, str]
    other_reference: "Study | None" = None
    nulls: dict[str, NullFits] = field(default_factory=dict)
    not_fitted: dict[str, str] = field(default_factory=dict)
    events: dict[str, list[Any]] = field(default_factory=dict)
    plan: Plan | None = field(default=None, metadata={"saved": False})

    def __repr__(self) -> str:
        shape = f"{len(self.channels)} channels, {self.seconds:g} s, bands {', '.join(self.bands)}"
        return f"<Study | {len(self.recordings)} recordings ({len(self.excluded)} excluded), {shape}>"

    def save(self, folder: str | PathLike[str]) -> None:
        """Write study.zip into `folder`, atomically."""
        storage.write(Path(folder).expanduser(), self)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Study":
        """Open the study of a run's folder, or of `save`. That needs no recording."""
        kinds = (cls, NullFits, Step, BandSummary, PowerSpectrum)
        return storage.read(Path(folder).expanduser(), {kind.__name__: kind for kind in kinds})

    def take(self, rows: Sequence[int]) -> "Study":
        """The study of these rows alone. It keeps the nulls of the whole, and can fit nothing more."""

        def by_band(items: dict[str, Any]) -> dict[str, Any]:
            return {band: pick(own, rows) for band, own in items.items()}

        tables = ("recordings", "quality", "files")
        return replace(
            self,
            **{name: getattr(self, name).iloc[list(rows)].reset_index(drop=True) for name in tables},
            networks=by_band(self.networks),
            regions=by_band(self.regions),
            summaries=by_band(self.summaries),
            held_out=self.held_out and {band: own[list(rows)] for band, own in self.held_out.items()},
            other_reference=self.other_reference and self.other_reference.take(rows),
            plan=None,
        )

    def quality_table(self) -> pd.DataFrame:
        """A row per recording: its quality measures, and then facts of its whole file."""
        return self.recordings[["recording", "subject", "group"]].join(self.quality).join(self.files)

    def subjects_table(self) -> pd.DataFrame:
        """A row per recording and band. A covariate named like a result gets the suffix `_covariate`."""
        index = [(row, band) for row in self.recordings.index for band in self.bands]
        results = pd.DataFrame(
            {"band": band, **network_row(self.networks[band][row], self.summaries[band][row])}
            for row, band in index
        ).astype(dict.fromkeys(whole_numbers(), "Int64"))
        if self.held_out is not None:
            results["held_out_log_likelihood"] = [self.held_out[band][row] for row, band in index]
        if self.regions:
            of_regions = measure_table(self.regions[band][row] for row, band in index)
            results = results.join(of_regions.astype({"n_region_edges": "Int64"}))
        people = self.recordings.loc[[row for row, _ in index]].reset_index(drop=True)
        table = people[["subject", "group", "condition", "recording"]].join(results)
        clashes = {name: f"{name}_covariate" for name in results}
        return table.join(people[list(self.covariates)].rename(columns=clashes))

    def edges_table(self) -> pd.DataFrame:
        """A row per recording, band and pair of channels that is an edge or is lagged."""
        return self._by_recording(edge_rows, self.networks)

    def region_edges_table(self) -> pd.DataFrame:
        """A row per recording, band and pair of regions, edge or not."""
        if not self.regions:
            raise InputError(f"This study has no regions. {self.not_fitted.get('regions', '')}".strip())
        return self._by_recording(Network.to_dataframe, self.regions)

    def nodes_table(self, densities: Sequence[float] = DENSITIES) -> pd.DataFrame:
        """A row per recording, band and channel or region, with its degree, strength and clustering."""
        of_nodes = partial(node_table, densities=densities)
        return pd.concat([self._by_recording(of_nodes, own) for own in (self.networks, self.regions) if own])

    def _by_recording(
        self, rows_of: Callable[[Network], pd.DataFrame], networks: dict[str, Sequence[Network]]
    ) -> pd.DataFrame:
        keys = ["subject", "group", "condition", "recording"]
        parts = {
            (*labels, band): rows_of(networks[band][row])
            for row, labels in enumerate(self.recordings[keys].itertuples(index=False))
            for band in self.bands
        }
        return pd.concat(parts, names=[*keys, "band"]).reset_index([*keys, "band"]).reset_index(drop=True)

    def refit(self, reference: str, bands: Iterable[str] | None = None) -> "Study":
        """The same stretches of the same recordings under another reference, without resampling."""
        study = carry_out(self._plan_for(bands).under(reference))
        if len(study.recordings) < len(self.recordings):
            _, recording, reason = study.excluded.iloc[-1]
            raise InputError(f"{recording} cannot be fitted under the {reference} reference. {reason}")
        return study

    def fit_like(self, cohort: Cohort, bands: Iterable[str] | None = None) -> "Study":
        """Another cohort with this study's settings, channels, reference and length, without resampling."""
        return carry_out(plan_like(self._plan_for(bands), cohort))

    def _plan_for(self, bands: Iterable[str] | None) -> Plan:
        if self.plan is None:
            raise InputError("A loaded study has no recordings, and can fit nothing more. Run it again.")
        return self.plan.for_bands(bands)


def carry_out(plan: Plan) -> Study:
    """The study of a plan, without control fits."""
    by_row, failed = fit_cohort(plan.cohort, plan.surveys, plan.channels, plan.settings)
    plan = replace(plan.without(failed), on_excluded=None)
    fits, bands = list(by_row.values()), dict(plan.settings.bands)
    networks = {band: as_sequence(fit.networks[band] for fit in fits) for band in bands}
    held_out = {band: np.array([fit.held_out.get(band) for fit in fits]) for band in bands}
    quality = pd.DataFrame([fit.quality for fit in fits])
    digests = "".join(fit.digests[band] for fit in fits for band in bands)
    no_regions = plan.no_regions or next((fit.no_regions for fit in fits if fit.no_regions), None)
    has_regions = plan.settings.regions and not no_regions
    return Study(
        recordings=plan.cohort.table.loc[list(by_row)].reset_index(drop=True),
        covariates=plan.cohort.covariates,
        quality=quality,
        files=pd.DataFrame([describe_file(survey.signals) for survey in plan.surveys.values()]),
        excluded=plan.excluded_table(),
        notes=[f"No network between regions was fitted. {no_regions}"] * bool(no_regions) + plan.notes(),
        channels=plan.channels,
        positions=next(iter(networks.values()))[0].positions,
        seconds=plan.seconds,
        segment_seconds=plan.segment_seconds,
        sfreq=float(plan.settings.preprocess.resample or quality["sfreq"].mode()[0]),
        reference=plan.reference,
        bands=bands,
        networks=networks,
        regions={band: as_sequence(fit.regions[band] for fit in fits) for band in bands if has_regions},
        summaries={band: as_sequence(fit.summaries[band] for fit in fits) for band in bands},
        held_out=held_out if plan.settings.held_out else None,
        spectra_digest=hashlib.sha256(digests.encode()).hexdigest(),
        fit_seconds=sum(fit.seconds for fit in fits),
        n_cached=sum(fit.n_cached for fit in fits),
        resamples=plan.settings.resamples,
        steps={name: Step.of(step) for name in STEPS if (step := getattr(plan.settings, name)) is not None},
        versions={package: version(package) for package in SOFTWARE},
        not_fitted={"regions": no_regions} if no_regions else {},
        events=dict(plan.cohort.events),
        plan=plan,
    )
