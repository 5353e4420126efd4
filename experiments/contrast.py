"""`experiment=contrast`: two sets of one recording's epochs."""

from lgm.drawing.style import picture
from lgm.errors import InputError
from lgm.evaluation.statistics.multiplicity import CORRECTIONS
from lgm.pipeline import Pipeline
from lgm.recordings.events import Joined, named_epochs
from lgm.report.pages.page import render
from lgm.within.trials import compare_trials

from .context import Job, Results
from .study_steps import AS_NODES, build_steps, protect_inputs

MOST_LISTED = 20


def run(job: Job) -> Results:
    steps, design, cohort = build_steps(job), job.build("design"), job.build("data")
    protect_inputs(job, cohort)
    if len(cohort) != 1:
        raise InputError(
            f"experiment=contrast takes one recording, and data has {len(cohort)}. Name one with data=file "
            "data.path=FILE, or compare the epochs over people with experiment=cohort."
        )
    if not job.events or len(epochs := named_epochs(cohort.sources[0], job.events)) != 2:
        raise InputError(
            "Name two sets of epochs, as in 'events={after:[stimulus,0,1],before:[stimulus,-1,0]}'."
        )
    regions = steps.pop("regions")
    result = compare_trials(
        Joined(*epochs.values()), list(epochs), Pipeline(bands=job.build("bands"), **steps), design, regions
    )

    table, is_region = result.table, result.table["kind"] == "region"
    tables = {"edge_tests": table[~is_region], "region_tests": table[is_region].rename(columns=AS_NODES)}
    figures = {
        f"{'region_' * regions}differences_band_{place}": picture(result.plot(band, regions))
        for regions in is_region.unique().tolist()
        for place, band in enumerate(job.config.bands, start=1)
    }
    metrics: dict[str, float] = {}
    for (band, of_regions), own in table.groupby([table["band"], is_region], sort=False):
        prefix = f"{band}/{'regions' if of_regions else 'edges'}"
        metrics |= {
            f"{prefix}/n_differing": int(own["significant"].sum()),
            f"{prefix}/p_corrected": own["p_corrected"].min(),
        }
    clearest = table.sort_values(["p_corrected", "p_value"]).head(MOST_LISTED)
    correction = CORRECTIONS[design.correction]
    return Results(
        summary=[
            f"{result.headline()}.",
            *(f"  {line}" for line in result.findings()),
            *(f"  Note: {note}" for note in result.notes),
        ],
        page=render(
            "contrast.html", result=result, figures=figures, clearest=clearest, correction=correction
        ),
        metrics=metrics,
        tables={name: own for name, own in tables.items() if len(own)},
        figures=figures,
    )
