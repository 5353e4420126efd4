import numpy as np
import pandas as pd
import pytest

from lgm.evaluation import Design
from lgm.evaluation.selection import select_people


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def make_people():
    """People in groups a, b, ... of the given sizes; the same people in each when paired."""

    def make(*sizes, paired=False):
        rows = [
            {"subject": f"{'' if paired else group}{number:03d}", "group": group}
            for group, size in zip("abde", sizes, strict=False)
            for number in range(size)
        ]
        return select_people(pd.DataFrame(rows).sort_values(["subject", "group"]), Design())

    return make
