_target_: lgm.StabilitySelection
n_subsamples: 20
threshold: 0.8
max_instability: 0.05
seed: 0
