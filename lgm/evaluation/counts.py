"""The numbers that summarise a network, for each person."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lgm.evaluation.people import People
from lgm.network import Network
from lgm.network.measures import ALL_MEASURES, measure_table, tested_measures


def values_table(networks: Mapping[str, Sequence[Network]], people: People) -> pd.DataFrame:
    """A row for each band and unit."""
    tables = []
    for band, nets in networks.items():
        counts = measure_table(nets)
        names = {"subject": people.subjects, "group": np.array(people.groups)[people.labels], "band": band}
        tables.append(pd.DataFrame(names | dict(zip(counts, people.mean(counts).T, strict=True))))
    return pd.concat(tables, ignore_index=True)


def testable(values: pd.DataFrame, measures: Sequence[str] = ()) -> dict[tuple[str, str], np.ndarray]:
    """From `values_table`, the (n,) values of each (band, measure) that everybody has."""
    return {
        (band, measure): table[measure].to_numpy()
        for band, table in values.groupby("band", sort=False)
        for measure in measures or tested_measures(ALL_MEASURES)
        if measure in table and table[measure].notna().all()
    }
