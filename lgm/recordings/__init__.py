"""Reading and cleaning recordings, and listing those of a cohort."""

from lgm.recordings.cohort import Cohort
from lgm.recordings.loading import load_recording
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.recording import Recording

__all__ = ["Cohort", "Preprocess", "Recording", "load_recording"]
