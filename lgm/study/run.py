"""From a cohort to its study."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from lgm.estimators.protocol import Estimator
from lgm.estimators.regions import RegionGraph
from lgm.estimators.regions.through_head import ThroughHead
from lgm.pipeline import given
from lgm.progress import progress_line
from lgm.recordings import Cohort, Preprocess
from lgm.spectra import Spectrum
from lgm.spectra.compute import checked_bands
from lgm.spectra.copula import Copula
from lgm.study.controls import Controls, with_controls
from lgm.study.plan import plan_study
from lgm.study.settings import Settings
from lgm.study.study import Study, carry_out
from lgm.study.workers import lasting_workers
from lgm.threads import single_threaded
from lgm.trust import Trust

USUAL_REGIONS = RegionGraph()


@single_threaded()
def run_study(
    cohort: Cohort,
    *,
    bands: Mapping[str, Sequence[float]],
    estimator: Estimator,
    regions: ThroughHead | None = USUAL_REGIONS,
    preprocess: Preprocess | None = None,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    trust: Trust | None = None,
    seconds: float | None = None,
    held_out: bool = False,
    resamples: int = 0,
    controls: Controls | None = None,
    cache_dir: str | Path | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    on_excluded: Callable[[pd.DataFrame], None] | None = None,
) -> Study:
    """Fit every recording in every band. One that cannot be used is listed in `excluded`.

        study = run_study(cohort, bands={"alpha": (8, 13)}, estimator=lgm.LatentGraphicalLasso())

    Args:
        regions: fits a network between regions too, where the recordings allow it. None for none.
        trust: for the lagged test of an estimator that states none of its own.
        seconds: the length of clean data to use. By default, that of the shortest recording that stays.
        held_out: fit on the first three quarters, and score the rest.
        resamples: bootstrap each network this many times.
        controls: the fits that `evaluate` checks findings against. By default all of them.
        cache_dir: where fits are kept for later runs. None keeps none.
        n_jobs: the most worker processes; None for every core that this process may use.
        scheduler: the address of a Dask scheduler, whose workers then read and fit the recordings.
        on_excluded: called with the table of exclusions as it grows, so that a study that fails leaves one.

    Raises:
        FitError: the estimator, or another step after reading, broke. Its cause is the real error.

    The other arguments are those of `lgm.fit`.
    """
    settings = Settings(
        bands=checked_bands(bands),
        estimator=estimator,
        **given(preprocess=preprocess, copula=copula, spectrum=spectrum, trust=trust),
        regions=regions,
        seconds=seconds,
        held_out=held_out,
        resamples=resamples,
        cache_dir=None if cache_dir is None else Path(cache_dir).expanduser().absolute(),
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=progress,
    )
    controls = (controls or Controls()).for_bands(list(settings.bands))
    with lasting_workers(), progress_line(shown=False):
        return with_controls(carry_out(plan_study(cohort, settings, on_excluded)), controls)
