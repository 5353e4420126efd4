"""`experiment=benchmark`: one estimator's scores. `preset=benchmark` sweeps it and ranks the jobs."""

from lgm.errors import InputError
from lgm.leaderboard import score_estimator
from lgm.leaderboard.ranking import SCORES
from lgm.pipeline import Pipeline
from lgm.spectra.compute import checked_bands
from lgm.wording import count, number

from .context import Job, Results


def run(job: Job) -> Results:
    settings, bands = job.config.experiment, checked_bands(job.build("bands"))
    for name, least in (("repeats", 2), ("seed", 0)):
        if not isinstance(settings[name], int) or settings[name] < least:
            raise InputError(f"experiment.{name} takes a whole number from {least}, not {settings[name]}.")
    band = job.build("design").primary(list(bands))
    steps = {name: job.build(name) for name in ("estimator", "preprocess", "copula", "spectrum")}
    scores = score_estimator(
        Pipeline(bands={band: bands[band]}, **steps),
        None if job.is_simulated else job.build("data"),
        repeats=settings.repeats,
        seed=settings.seed,
        n_jobs=job.cores,
        progress=job.config.progress,
    )
    means = scores.groupby("score")["value"].mean().reindex(list(SCORES)).dropna()
    summary = [f"  {SCORES[name].title}: {number(mean, SCORES[name].digits)}" for name, mean in means.items()]
    if len(declined := scores[scores["score"] == "declined"]):
        summary.append(f"  {count(len(declined), 'case')} not scored. The first: {declined['case'].iloc[0]}")
    metrics = {f"benchmark/{name}": float(mean) for name, mean in means.items()}
    return Results([f"Scores of {job.choices['estimator']}:", *summary], None, metrics, {"scores": scores})
