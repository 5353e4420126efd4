# Score the estimator on known networks, and on the recordings of `data` if that is given, in the primary band.
run: lgm.experiments.benchmark.run
repeats: 20  # recordings of each simulated kind, and the most people of `data`
seed: 0
