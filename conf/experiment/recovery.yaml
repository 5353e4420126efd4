# Score the estimator against known networks, in the primary band, for every combination of these conditions.
run: lgm.experiments.recovery.run
simulators: [spectrum, var, dipoles]
n_channels: [19]
seconds: [20, 60]
n_hidden: [0, 2, 4]
marginals: [mixed]  # gaussian, skewed, heavy, lognormal, cubed or mixed
repeats: 3
seed: 0
