_target_: lgm.Welch
segment_seconds: 4.0
window_seconds: 1.0
n_blocks: null  # in each band; null chooses by the amount of data
