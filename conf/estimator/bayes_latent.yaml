_target_: lgm.BayesianLatentGraph
inference: svi  # or nuts
max_steps: 2000  # of SVI, which stops earlier once it has converged
draws: 500
warmup: 300  # of NUTS
chains: 2
max_hidden: null  # null takes one less than the directions that the data fill
start: null  # an estimator whose graph is the first guess, or cold; null takes the convex one
seed: 0
trust: ${trust}
device: ${device}
