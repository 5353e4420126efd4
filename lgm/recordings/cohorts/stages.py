"""One stage for everybody, among those that a pipeline writes side by side."""

import pandas as pd

from lgm.errors import InputError

STAGE = ["proc", "desc", "suffix"]
# The words with which pipelines name their last stage.
_FINAL = r"clean|final|preproc"


def final_stage(found: pd.DataFrame) -> pd.Series:
    """Which rows are of the final stage. Rows that agree in `name` are stages of one recording."""
    stages = found[STAGE].drop_duplicates()
    if not found.drop_duplicates(["name", *STAGE]).duplicated("name").any():
        return pd.Series(True, found.index)
    final = stages[(stages["proc"] + stages["desc"]).str.contains(_FINAL, case=False)]
    if not len(final) and len(stages[["proc", "desc"]].drop_duplicates()) == 1:
        final = stages
    if len(final) > 1 and len(final[["proc", "desc"]].drop_duplicates()) == 1:
        final = final[final["suffix"] == "epo"]  # epochs are cut from the continuous data, and then judged
    if len(final) != 1:
        listed = ", ".join(sorted(stage_name(stage) for _, stage in stages.iterrows()))
        raise InputError(
            f"The recordings come in several stages: {listed}. Choose one with data.proc or data.desc."
        )
    return (found[STAGE] == final.iloc[0]).all(axis=1)


def stage_name(stage: pd.Series) -> str:
    """As in the file's name: proc-clean_epo."""
    return "_".join([*(f"{key}-{stage[key]}" for key in ("proc", "desc") if stage[key]), stage["suffix"]])
