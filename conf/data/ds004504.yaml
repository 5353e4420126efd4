# Alzheimer's disease (A), frontotemporal dementia (F) and controls (C), downloaded from OpenNeuro.
# Miltiadous et al., Data 8(6):95, 2023.
_target_: lgm.recordings.ds004504_cohort
root: ~/lgm_data/ds004504
derivatives: true  # the authors' cleaned recordings
groups: [A, C]
