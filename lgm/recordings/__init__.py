"""Reading and cleaning recordings, and listing those of a cohort."""

from lgm.recordings.cohorts.bids import bids_cohort
from lgm.recordings.cohorts.cohort import Cohort
from lgm.recordings.cohorts.download import ds004504_cohort
from lgm.recordings.cohorts.listings import file_cohort, table_cohort
from lgm.recordings.loading import load_recording
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.recording import Recording

__all__ = [
    "Cohort",
    "Preprocess",
    "Recording",
    "bids_cohort",
    "ds004504_cohort",
    "file_cohort",
    "load_recording",
    "table_cohort",
]
