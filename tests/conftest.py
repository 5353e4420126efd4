import os
from pathlib import Path

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", WANDB_DOCKER="none", MPLBACKEND="Agg")
# Test workers run side by side, one to a core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pytest


@pytest.fixture(scope="session")
def real_eeg():
    """The folder of real recordings."""
    folder = Path(os.environ.get("LGM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no real EEG at {folder}; set LGM_TEST_DATA")
    return folder
