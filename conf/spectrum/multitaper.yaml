_target_: lgm.Multitaper
segment_seconds: 2.0
time_bandwidth: 2.0
n_blocks: null  # in each band; null chooses by the amount of data
